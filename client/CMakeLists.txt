find_package(nlohmann_json CONFIG REQUIRED)

# Apart, because the server also reads scene files.
add_library(taut_scene_file STATIC cpp/json_structure.cc cpp/scene_file.cc)
taut_warnings(taut_scene_file)
taut_quick_build(taut_scene_file)
target_compile_features(taut_scene_file PUBLIC cxx_std_20)
target_include_directories(taut_scene_file PUBLIC cpp/include PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(taut_scene_file
  PUBLIC taut::proto absl::status absl::statusor absl::strings
  PRIVATE nlohmann_json::nlohmann_json)

add_library(taut_client STATIC
  cpp/client.cc
  cpp/connection.cc
  cpp/large_shapes.cc
  cpp/mirror/mirror.cc
  cpp/mirror/watch.cc
  cpp/mirror/world_copy.cc
  cpp/private_server.cc)
add_library(taut::client ALIAS taut_client)
taut_warnings(taut_client)
taut_quick_build(taut_client)
target_compile_features(taut_client PUBLIC cxx_std_20)
target_include_directories(taut_client PUBLIC cpp/include PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(taut_client
  PUBLIC taut_scene_file absl::flat_hash_map absl::time
  PRIVATE taut::grpc gRPC::grpc absl::cleanup)

add_subdirectory(import)

add_executable(taut
  cli/events.cc
  cli/feedback.cc
  cli/groups.cc
  cli/import.cc
  cli/main.cc
  cli/move.cc
  cli/pose_file.cc
  cli/recording_file.cc
  cli/replay.cc
  cli/run.cc
  cli/support.cc
  cli/transfer.cc
  cli/watch.cc
  cli/worlds.cc)
taut_warnings(taut)
taut_quick_build(taut)
taut_precompile(taut service)
target_compile_definitions(taut PRIVATE TAUT_RELEASE="${PROJECT_VERSION}")
target_include_directories(taut PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(taut PRIVATE
  taut::client taut::importer taut::simulation absl::cleanup absl::str_format CLI11::CLI11
  nlohmann_json::nlohmann_json)

add_subdirectory(examples/arena)

add_executable(pendulum examples/pendulum.cc)
taut_warnings(pendulum)
taut_quick_build(pendulum)
target_link_libraries(pendulum PRIVATE taut::client)

add_executable(prediction examples/prediction.cc)
taut_warnings(prediction)
taut_quick_build(prediction)
target_link_libraries(prediction PRIVATE taut::client taut::simulation)

add_executable(example_scenes
  examples/large_scenes/building.cc
  examples/large_scenes/car.cc
  examples/large_scenes/main.cc)
taut_warnings(example_scenes)
taut_quick_build(example_scenes)
taut_exact_arithmetic(example_scenes)
target_compile_features(example_scenes PRIVATE cxx_std_20)
target_include_directories(example_scenes PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(example_scenes PRIVATE taut::proto)
