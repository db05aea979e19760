find_package(nlohmann_json CONFIG REQUIRED)

taut_test(access_test
  SOURCES access_test.cc operation_test.cc quota_test.cc
  LIBRARIES taut::client taut::grpc taut_access taut_log taut_transfer taut_test_process taut_test_support
            nlohmann_json::nlohmann_json)
add_dependencies(access_test taut tautd)
