find_package(TBB CONFIG REQUIRED)

taut_test(server_test
  SOURCES
    backlog_test.cc
    host_test.cc
    scheduling_test.cc
    uploads_test.cc
  LIBRARIES taut_host taut_test_support TBB::tbb)
