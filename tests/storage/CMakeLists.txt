taut_test(storage_test
  SOURCES ../e2e/process.cc failures_test.cc kill_test.cc restart_test.cc
  LIBRARIES taut::client taut_host taut_test_support)
target_compile_definitions(storage_test PRIVATE
  TAUT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TAUT_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(storage_test tautd)
