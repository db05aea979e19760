find_package(absl CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)

add_library(taut_solver STATIC)
add_library(taut::solver ALIAS taut_solver)
taut_warnings(taut_solver)
taut_exact_arithmetic(taut_solver)
taut_public_headers(taut_solver include)
target_link_libraries(taut_solver
  PUBLIC absl::function_ref absl::status absl::statusor
  PRIVATE absl::inlined_vector absl::strings $<BUILD_INTERFACE:Eigen3::Eigen> hwy::hwy TBB::tbb)

# Kernels are built for AVX2, AVX-512 and NEON, and for one lane as the fallback.
target_compile_definitions(taut_solver PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)"
  HWY_BROKEN_EMU128=1 HWY_COMPILE_ALL_ATTAINABLE)

# Highway compiles its NEON target with +crypto, and g++ will not inline a vector's constructor into
# std::array's unless the whole file has it too. No code here uses those instructions.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  target_compile_options(taut_solver PRIVATE -march=armv8-a+crypto)
endif()

add_subdirectory(geometry)
add_subdirectory(collision/narrow)
add_subdirectory(queries)
add_subdirectory(characters)
add_subdirectory(save)
add_subdirectory(history)
target_sources(taut_solver PRIVATE
  collision/bounds_tree.cc
  collision/broad_phase.cc
  collision/continuous.cc
  collision/manifold_builder.cc
  collision/narrow_phase.cc
  collision/seams.cc
  collision/tree_query.cc
  constraints/joint_plan.cc
  constraints/joint_state.cc
  constraints/planner.cc
  direct/aim.cc
  direct/atom_kernels.cc
  direct/batch_parts.cc
  direct/block_cholesky.cc
  direct/contacts.cc
  direct/correction.cc
  direct/logged_contacts.cc
  direct/part_solver.cc
  direct/parts.cc
  direct/rig.cc
  direct/settle.cc
  direct/stiffening.cc
  direct/system.cc
  direct/term.cc
  dynamics/advance.cc
  dynamics/batch_solver.cc
  dynamics/body_kernels.cc
  dynamics/bundler.cc
  dynamics/cells.cc
  dynamics/contact_kernels.cc
  dynamics/contact_lane_kernels.cc
  dynamics/islands.cc
  dynamics/joint_kernels.cc
  dynamics/locks.cc
  dynamics/mass.cc
  dynamics/moving_sweep.cc
  dynamics/schedule.cc
  dynamics/sleep.cc
  dynamics/solver.cc
  dynamics/special_contacts.cc
  dynamics/stabilize_kernel.cc
  events/contact_watch.cc
  events/manifold_reading.cc
  events/pair_events.cc
  events/sensor_watch.cc
  events/sleep_events.cc
  math/checks.cc
  math/float_environment.cc
  math/rotation.cc
  parallel/parallel.cc
  projection/obstacles.cc
  projection/part_projector.cc
  projection/projector.cc
  projection/shock.cc
  quality/burdens.cc
  quality/feedback.cc
  quality/grader.cc
  quality/ladder.cc
  simd/simd.cc
  state/activity.cc
  state/object_hash.cc
  state/tuning.cc
  store/id_map.cc
  world/authoring.cc
  world/blast.cc
  world/bodies.cc
  world/body_controls.cc
  world/body_definition.cc
  world/compare.cc
  world/constraints.cc
  world/groups.cc
  world/ids.cc
  world/joint_edits.cc
  world/placement.cc
  world/presets.cc
  world/reporter.cc
  world/shapes.cc
  world/skeleton.cc
  world/stepper.cc
  world/usage.cc
  world/world.cc)

# span_bench links its own parallel loops in place of these.
set_source_files_properties(parallel/parallel.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
