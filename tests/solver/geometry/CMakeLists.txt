taut_test(geometry_test OPTIMIZED
  SOURCES
    collide_property_test.cc
    collide_test.cc
    cylinder_property_test.cc
    degenerate_test.cc
    fixtures.cc
    hull_test.cc
    level_property_test.cc
    level_shape_test.cc
    mesh_contact_test.cc
    shape_test.cc
    time_of_impact_test.cc
  LIBRARIES taut::solver)

taut_test(shapes_test SOURCES discs_test.cc levels_test.cc seams_test.cc solids_test.cc LIBRARIES solver_test_support)
