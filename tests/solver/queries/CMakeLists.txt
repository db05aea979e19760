taut_test(query_test
  SOURCES
    ask_test.cc
    samples.cc
  LIBRARIES solver_test_support)
