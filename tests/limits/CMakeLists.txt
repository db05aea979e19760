taut_test(limits_test
  SOURCES admission_test.cc flags_test.cc sharing_test.cc lease_test.cc memory_test.cc
  LIBRARIES taut::client taut::grpc taut_host taut_test_process taut_test_support)
add_dependencies(limits_test tautd)
target_compile_definitions(limits_test PRIVATE $<$<BOOL:${TAUT_SANITIZE}>:TAUT_SANITIZED>)
