taut_test(query_test OPTIMIZED
  SOURCES
    ask_test.cc
    brute_force.cc
    freshness_test.cc
    history_test.cc
    property_test.cc
    samples.cc
    seams_test.cc sliding_test.cc
    surface_test.cc
  LIBRARIES solver_test_support)

add_executable(taut_query_bench query_bench.cc)
taut_warnings(taut_query_bench)
taut_exact_arithmetic(taut_query_bench)
target_link_libraries(taut_query_bench PRIVATE solver_test_support)
