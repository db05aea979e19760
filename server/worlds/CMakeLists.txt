add_library(taut_worlds STATIC
  hosted_world.cc
  lease.cc
  limits.cc
  pending_step.cc
  recovery_queue.cc
  registry.cc
  tick_admission.cc
  world_runner.cc)
taut_warnings(taut_worlds)
taut_quick_build(taut_worlds)
taut_precompile(taut_worlds service)
target_link_libraries(taut_worlds PUBLIC taut_scheduler taut_shapes taut_storage taut_watch)
