find_package(Eigen3 CONFIG REQUIRED)
find_package(TinyGLTF CONFIG REQUIRED)
find_package(tinyobjloader CONFIG REQUIRED)

add_library(taut_importer STATIC
  clean_mesh.cc
  files.cc
  gltf_accessors.cc
  gltf_buffers.cc
  gltf_json.cc
  gltf_meshes.cc
  gltf_reader.cc
  importer.cc
  layout.cc
  obj_lines.cc
  obj_reader.cc
  polygon.cc
  readers.cc
  save_scene.cc)
add_library(taut::importer ALIAS taut_importer)
taut_warnings(taut_importer)
taut_quick_build(taut_importer)
taut_exact_arithmetic(taut_importer)
taut_public_headers(taut_importer include)
# For limits.h and errors.h, which need no library.
target_include_directories(taut_importer PRIVATE ${PROJECT_SOURCE_DIR}/solver/include)
target_link_libraries(taut_importer
  PUBLIC taut::proto absl::status absl::statusor
  PRIVATE taut_scene_file absl::cleanup absl::flat_hash_map absl::strings
          TinyGLTF::TinyGLTF tinyobjloader::tinyobjloader
          $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
