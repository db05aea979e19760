find_package(absl CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)

add_library(solver_test_support STATIC
  support/any_joint.cc support/builder.cc support/scenes.cc support/threads.cc)
taut_warnings(solver_test_support)
taut_exact_arithmetic(solver_test_support)
target_include_directories(solver_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(solver_test_support PUBLIC taut::solver PRIVATE TBB::tbb)

taut_test(solver_test
  SOURCES
    collision/bounds_tree_test.cc
    collision/filter_test.cc
    constraints/catalogue_test.cc
    constraints/drive_test.cc
    constraints/feel_test.cc
    constraints/joint_test.cc
    constraints/load_test.cc
    dynamics/contact_test.cc
    dynamics/fast_body_test.cc
    dynamics/motion_test.cc
    dynamics/sleep_test.cc
    store/store_test.cc
    world/authoring_test.cc
    world/determinism_test.cc
    world/edit_test.cc
    world/extremes_test.cc
    world/random_edits_test.cc
    world/settings_test.cc
    world/validation_test.cc
  LIBRARIES solver_test_support)

add_subdirectory(../bench ../bench)
