taut_test(storage_test
  SOURCES ../e2e/process.cc failures_test.cc kill_test.cc restart_test.cc
  LIBRARIES taut::client taut_host taut_save_support taut_test_support)
target_compile_definitions(storage_test PRIVATE
  TAUT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TAUT_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(storage_test taut tautd)

add_executable(durability_bench ../bench/durability_bench.cc)
taut_warnings(durability_bench)
taut_quick_build(durability_bench)
target_link_libraries(durability_bench PRIVATE taut_host taut_test_support)
