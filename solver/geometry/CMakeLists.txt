target_sources(taut_solver PRIVATE
  compound.cc
  convex_hull.cc
  convex_shapes.cc
  geometry.cc
  height_field.cc
  hull_triangles.cc
  materials.cc
  mesh_tree.cc
  polytope.cc
  shape.cc
  shape_checks.cc
  surface_shapes.cc
  triangle_mesh.cc)
