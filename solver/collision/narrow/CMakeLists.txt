target_sources(taut_solver PRIVATE
  box_pair.cc
  collide.cc
  compound_pair.cc
  compound_patches.cc
  contact_points.cc
  convex_pair.cc
  cylinder_gap.cc
  cylinder_points.cc
  face_clip.cc
  find_gap.cc
  least_overlap.cc
  mesh_pair.cc
  patch_merger.cc
  round_pairs.cc
  surface_normals.cc
  time_of_impact.cc
  triangle_contact.cc)
