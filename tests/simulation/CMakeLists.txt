taut_test(simulation_test
  SOURCES
    commands_test.cc
    constraints_test.cc
    field_lists_test.cc
    groups_test.cc
    prefabs_test.cc
    simulation_test.cc
  LIBRARIES taut::simulation taut_test_support)
