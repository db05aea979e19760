taut_test(e2e_test
  SOURCES
    arena_test.cc
    bad_input_test.cc
    cli_test.cc
    constraint_reports_test.cc
    docs_test.cc
    example_scenes_test.cc
    gameplay_test.cc
    grpc_test.cc
    history_test.cc
    levels_test.cc
    past_queries_test.cc
    process_test.cc
    quality_test.cc
    streams_test.cc
    tuning_test.cc
    worlds_test.cc
  LIBRARIES taut::client taut::grpc taut::simulation taut_error_details taut_health
            taut_test_process taut_test_support)
add_dependencies(e2e_test arena example_scenes pendulum taut tautd)
