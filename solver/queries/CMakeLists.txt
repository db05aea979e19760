target_sources(taut_solver PRIVATE
  asker.cc
  batch_runner.cc
  body_index.cc
  penetration.cc
  query_checks.cc
  ray_cast.cc
  separation.cc
  shape_cast.cc
  shape_nearness.cc)
