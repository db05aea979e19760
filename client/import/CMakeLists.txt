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
target_compile_features(taut_importer PUBLIC cxx_std_20)
target_include_directories(taut_importer PUBLIC include PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(taut_importer
  PUBLIC taut::proto absl::status absl::statusor
  PRIVATE absl::cleanup absl::flat_hash_map absl::strings Eigen3::Eigen
          nlohmann_json::nlohmann_json TinyGLTF::TinyGLTF tinyobjloader::tinyobjloader)
