taut_test(transfer_test
  SOURCES recordings_test.cc saves_test.cc
  LIBRARIES taut::client taut::grpc taut::simulation taut_save_support taut_test_process taut_test_support)
add_dependencies(transfer_test prediction taut tautd)
target_compile_definitions(transfer_test PRIVATE TAUT_HAS_VIEWER=$<BOOL:${TAUT_BUILD_VIEWER}>)
