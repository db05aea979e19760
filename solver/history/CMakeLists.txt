target_sources(taut_solver PRIVATE
  pose_history.cc
  tracks.cc
  trail_index.cc)
