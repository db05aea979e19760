taut_test(query_test OPTIMIZED
  SOURCES
    ask_test.cc
    brute_force.cc
    freshness_test.cc
    history_test.cc
    property_test.cc
    samples.cc
    sliding_test.cc
    surface_test.cc
  LIBRARIES solver_test_support)

add_executable(taut_query_bench query_bench.cc)
taut_warnings(taut_query_bench)
taut_exact_arithmetic(taut_query_bench)
target_link_libraries(taut_query_bench PRIVATE solver_test_support)

if(TAUT_BUILD_SERVICE)
  taut_test(past_queries_test SOURCES service_test.cc LIBRARIES taut::client taut_test_support)
  target_compile_definitions(past_queries_test PRIVATE
    TAUT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TAUT_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  add_dependencies(past_queries_test tautd)
endif()
