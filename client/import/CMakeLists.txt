find_package(Eigen3 CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED)
pkg_check_modules(import_formats REQUIRED IMPORTED_TARGET GLOBAL draco tinyxml urdfdom)

add_library(taut_importer STATIC
  clean_mesh.cc
  collada_reader.cc
  convex_parts.cc
  decompose.cc
  encode.cc
  files.cc
  gltf_accessors.cc
  gltf_buffers.cc
  gltf_colliders.cc
  gltf_compression.cc
  gltf_joints.cc
  gltf_json.cc
  gltf_meshes.cc
  gltf_nodes.cc
  gltf_physics.cc
  gltf_reader.cc
  hull.cc
  importer.cc
  layout.cc
  mimic_joints.cc
  obj_lines.cc
  obj_reader.cc
  placing.cc
  polygon.cc
  props.cc
  readers.cc
  rigid_bodies.cc
  save_scene.cc
  self_collision.cc
  solid.cc
  stl_reader.cc
  urdf_meshes.cc
  urdf_parse.cc
  urdf_reader.cc
  xml.cc)
add_library(taut::importer ALIAS taut_importer)
taut_warnings(taut_importer)
taut_quick_build(taut_importer)
taut_exact_arithmetic(taut_importer)
taut_public_headers(taut_importer include)
# The simulation builds hulls and judges the scene. A test gets its twin, as in cmake/checked.cmake.
set(twin $<$<AND:$<BOOL:${TAUT_TWINS}>,$<BOOL:$<TARGET_PROPERTY:TAUT_CHECKED>>>:_checked>)
target_link_libraries(taut_importer
  PUBLIC taut::proto absl::status absl::statusor
  PRIVATE taut_scene_file absl::cleanup absl::flat_hash_map absl::strings
          $<BUILD_INTERFACE:taut_simulation${twin}> $<INSTALL_INTERFACE:taut::simulation>
          meshoptimizer::meshoptimizer PkgConfig::import_formats
          $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
