find_package(absl CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)

add_subdirectory(support)

taut_test(solver_test
  SOURCES
    core/bounds_tree_test.cc
    joints/catalogue_test.cc
    joints/drive_test.cc
    joints/feel_test.cc
    joints/joint_test.cc
    joints/load_test.cc
    dynamics/contact_test.cc
    dynamics/crush_test.cc
    dynamics/fast_body_test.cc
    dynamics/motion_test.cc
    dynamics/sleep_test.cc
    core/store_test.cc
    world/authoring_test.cc
    world/determinism_test.cc
    world/edit_test.cc
    world/extremes_test.cc
    world/invariants_test.cc
    world/random_edits_test.cc
    world/settings_test.cc
    world/validation_test.cc
  LIBRARIES solver_test_support)

taut_test(laws_test
  SOURCES
    dynamics/bounce_test.cc
    dynamics/breaking_test.cc
    dynamics/small_bodies_test.cc
    dynamics/throw_property_test.cc
    dynamics/turning_test.cc
  LIBRARIES solver_test_support)

# Heaps are left out: the direct solver is not meant for them, and takes seconds for each.
add_test(NAME Direct.Laws COMMAND laws_test
         --gtest_filter=-Seed/*:*.AWallOfLightBricks*:*.LooseRubble*)
set_tests_properties(Direct.Laws PROPERTIES ENVIRONMENT TAUT_TEST_DIRECT=1 TIMEOUT 300)

taut_test(allocation_test SOURCES world/allocation_test.cc
          LIBRARIES allocation_counter solver_test_support)

taut_test(bodies_test
  SOURCES
    bodies/blast_test.cc
    bodies/contact_list_test.cc
    bodies/continuous_test.cc
    bodies/events_test.cc
    bodies/filter_test.cc
    bodies/locks_test.cc
    bodies/presence_test.cc
  LIBRARIES solver_test_support)
add_test(NAME Direct.Bodies COMMAND bodies_test)
set_tests_properties(Direct.Bodies PROPERTIES ENVIRONMENT TAUT_TEST_DIRECT=1 TIMEOUT 300)

taut_test(features_test
  SOURCES
    features/fracture_test.cc
    features/machine_test.cc
    features/shape_test.cc
    features/surface_test.cc
    features/vehicle_test.cc
    features/volume_test.cc
  LIBRARIES solver_test_support)
# Rolling resistance is always iterated, so on direct contacts a ball creeps at 0.5 mm/s.
add_test(NAME Direct.Features COMMAND features_test --gtest_filter=Machine.*:Surface.*-*.*HoldsABall*)
set_tests_properties(Direct.Features PROPERTIES ENVIRONMENT TAUT_TEST_DIRECT=1 TIMEOUT 300)

taut_test(quality_test
  SOURCES
    quality/block_cholesky_test.cc
    quality/direct_test.cc
    quality/group_test.cc
    quality/joint_modes_test.cc
    quality/overload_test.cc
    quality/projection_test.cc
    quality/rigs_test.cc
    quality/tolerance_test.cc
  LIBRARIES solver_test_support Eigen3::Eigen)

# The closed forms again, on the direct solver. It leaves out those of iterating's own softness, and
# the large heaps, which take too long.
set(closed_forms "Catalogue.*:Drive.*:Feel.*:Joint.*:Load.*:Contact.*:FastBody.*:Sleep.*")
set(not_direct "*.SagFollows*:*.Multiplier*:*.LargePyramid*:*.Stacks*:*.Slabs*:*.HeapOf*")
add_test(NAME Direct.ClosedForms COMMAND solver_test --gtest_filter=${closed_forms}-${not_direct})
set_tests_properties(Direct.ClosedForms PROPERTIES ENVIRONMENT TAUT_TEST_DIRECT=1 TIMEOUT 300)

add_subdirectory(../bench ../bench)
