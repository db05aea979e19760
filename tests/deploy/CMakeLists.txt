taut_test(deploy_test
  SOURCES move_test.cc relay.cc
  LIBRARIES taut::client taut_test_process taut_test_support)
add_dependencies(deploy_test taut tautd)
