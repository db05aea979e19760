target_sources(taut_solver PRIVATE
  convex_hull.cc
  geometry.cc
  hull_triangles.cc
  mesh_tree.cc
  polytope.cc
  shape.cc
  triangle_mesh.cc)
