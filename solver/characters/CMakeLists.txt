target_sources(taut_solver PRIVATE
  controller.cc
  definition.cc
  landing.cc
  settling.cc
  steering.cc
  stride.cc
  surroundings.cc
  world_calls.cc)
