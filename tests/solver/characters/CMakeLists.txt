taut_test(character_test
  SOURCES
    company_test.cc
    footing_test.cc
    state_test.cc
    walking_test.cc
  LIBRARIES solver_test_support)
