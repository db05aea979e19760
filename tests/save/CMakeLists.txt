taut_test(save_test
  SOURCES every_feature.cc random_test.cc refusals_test.cc round_trip_test.cc
  LIBRARIES taut_save_support taut_test_support solver_test_support)
target_compile_definitions(save_test PRIVATE TAUT_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
