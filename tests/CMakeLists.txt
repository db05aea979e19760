find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# taut_test(NAME SOURCES ... LIBRARIES ...)
function(taut_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  taut_warnings(${name})
  taut_exact_arithmetic(${name})
  # Test bodies are long and run once: optimising them costs more than it saves.
  target_compile_options(${name} PRIVATE -O1)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(solver)
add_subdirectory(solver/geometry)
