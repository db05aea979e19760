find_package(nlohmann_json CONFIG REQUIRED)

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
taut_public_headers(taut_client cpp/include)
target_link_libraries(taut_client
  PUBLIC taut_scene_file absl::flat_hash_map absl::time
  PRIVATE taut::grpc gRPC::grpc absl::cleanup)

add_subdirectory(import)

add_executable(taut
  cli/diff.cc
  cli/events.cc
  cli/feedback.cc
  cli/groups.cc
  cli/import.cc
  cli/inspect.cc
  cli/main.cc
  cli/move.cc
  cli/names.cc
  cli/output.cc
  cli/pose_file.cc
  cli/recorded_ticks.cc
  cli/recording_file.cc
  cli/replay.cc
  cli/run.cc
  cli/support.cc
  cli/trace.cc
  cli/transfer.cc
  cli/view.cc
  cli/watch.cc
  cli/worlds.cc
  json/json.cc)
taut_warnings(taut)
taut_quick_build(taut)
taut_precompile(taut service)
target_compile_definitions(taut PRIVATE TAUT_RELEASE="${PROJECT_VERSION}")
target_include_directories(taut PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(taut PRIVATE
  taut::client taut::importer taut::simulation absl::cleanup absl::str_format CLI11::CLI11
  nlohmann_json::nlohmann_json unistring)

add_subdirectory(viewer)

if(PROJECT_IS_TOP_LEVEL OR TAUT_BUILD_TESTS)
  add_subdirectory(examples)
endif()
