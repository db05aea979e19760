# Adds taut_portability to a project that has the solver but not the tests, as quick to build as can be.
add_subdirectory(${CMAKE_CURRENT_LIST_DIR}/../solver/support support)
add_subdirectory(${CMAKE_CURRENT_LIST_DIR} portability)
target_compile_options(solver_test_support PRIVATE -O0)
set_target_properties(solver_test_support taut_portability PROPERTIES UNITY_BUILD ON)
