find_package(Eigen3 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

taut_test(e2e_test
  SOURCES
    arena_test.cc
    bad_input_test.cc
    cli_json_test.cc
    cli_test.cc
    constraint_reports_test.cc
    docs_test.cc
    draw_test.cc
    example_scenes_test.cc
    gameplay_test.cc
    grpc_test.cc
    history_test.cc
    levels_test.cc
    local_world_test.cc
    past_queries_test.cc
    process_test.cc
    quality_test.cc
    step_stream_test.cc
    streams_test.cc
    tuning_test.cc
    worlds_test.cc
  LIBRARIES taut::client taut::grpc taut::simulation taut_error_details taut_health
            taut_test_process taut_test_support Eigen3::Eigen nlohmann_json::nlohmann_json)
add_dependencies(e2e_test arena example_scenes pendulum taut tautd)

set(large_scenes ${PROJECT_SOURCE_DIR}/client/examples/large_scenes)
add_executable(service_bench ../bench/match.cc ../bench/service_bench.cc
                             ${large_scenes}/building.cc ${large_scenes}/car.cc)
taut_warnings(service_bench)
taut_quick_build(service_bench)
target_link_libraries(service_bench PRIVATE taut::client taut::grpc taut::simulation
                                            solver_test_support taut_test_process taut_test_support)
add_dependencies(service_bench tautd)
