taut_test(transfer_test
  SOURCES recordings_test.cc saves_test.cc ${PROJECT_SOURCE_DIR}/tests/e2e/process.cc
  LIBRARIES taut::client taut::grpc taut::simulation taut_save_support taut_test_support)
target_compile_definitions(transfer_test PRIVATE
  TAUT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TAUT_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(transfer_test prediction taut tautd)
