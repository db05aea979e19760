# The C API on this build's libraries, with their assertions. client/c builds the library itself.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/client/c/*.cc)
add_library(taut_c_api STATIC ${sources})
taut_warnings(taut_c_api)
taut_quick_build(taut_c_api)
target_include_directories(taut_c_api PUBLIC ${PROJECT_SOURCE_DIR}/client/c/include)
target_link_libraries(taut_c_api PUBLIC taut::simulation PRIVATE taut_scene_file absl::cleanup)

taut_test(c_test
  SOURCES bad_input_test.cc predictor_test.cc world_test.cc
  LIBRARIES taut_c_api taut::client taut_test_process taut_test_support)
add_dependencies(c_test tautd)

add_executable(taut_play ../portability/local/play.c)
taut_warnings(taut_play)
set_target_properties(taut_play PROPERTIES TAUT_CHECKED ON C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(taut_play PRIVATE -Wpedantic)
target_link_libraries(taut_play PRIVATE taut_c_api)
add_test(NAME Portability.PinnedLocalHashes
         COMMAND sh -c "'$<TARGET_FILE:taut_play>' tests/portability/local/script.txt | diff tests/portability/local/hashes.txt - || ! echo 'If that is intended, run scripts/pin-local-hashes'"
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# Only the ports compile these. This gives clang-tidy their commands.
add_library(port_sources OBJECT EXCLUDE_FROM_ALL threads.cc ${PROJECT_SOURCE_DIR}/solver/core/serial.cc)
target_link_libraries(port_sources PRIVATE taut_c_api)
