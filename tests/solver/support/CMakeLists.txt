find_package(TBB CONFIG REQUIRED)

add_library(solver_test_support STATIC
  any_joint.cc builder.cc random_edits.cc rigs.cc scenes.cc threads.cc)
taut_warnings(solver_test_support)
taut_exact_arithmetic(solver_test_support)
target_include_directories(solver_test_support PUBLIC ${taut_SOURCE_DIR})
target_link_libraries(solver_test_support PUBLIC taut::solver PRIVATE TBB::tbb)
