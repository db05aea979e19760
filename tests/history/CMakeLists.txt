taut_test(history_test
  SOURCES history_test.cc partial_test.cc playground.cc
          random_commands.cc seen_test.cc simulator_test.cc
  LIBRARIES taut::simulation taut_test_support)

add_executable(history_bench ../bench/history_bench.cc)
taut_warnings(history_bench)
taut_quick_build(history_bench)
target_link_libraries(history_bench PRIVATE taut::simulation solver_test_support)
