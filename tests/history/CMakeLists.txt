taut_test(history_test
  SOURCES history_test.cc network_test.cc partial_test.cc playground.cc predictor_test.cc
          random_commands.cc seen_test.cc simulator_test.cc
  LIBRARIES taut::simulation taut_test_support)

add_executable(history_bench ../bench/history_bench.cc)
taut_warnings(history_bench)
taut_quick_build(history_bench)
target_link_libraries(history_bench PRIVATE taut::simulation solver_test_support)

if(TAUT_BUILD_SERVICE)
  set(large_scenes ${PROJECT_SOURCE_DIR}/client/examples/large_scenes)
  add_executable(netcode_bench ../bench/match.cc ../bench/netcode_bench.cc
                               ${large_scenes}/building.cc ${large_scenes}/car.cc)
  taut_warnings(netcode_bench)
  taut_quick_build(netcode_bench)
  target_link_libraries(netcode_bench PRIVATE taut::client taut::simulation solver_test_support
                                              taut_test_process taut_test_support)
endif()
