find_package(nlohmann_json CONFIG REQUIRED)

add_library(taut_scene_file STATIC
  decode_text.cc
  fields.cc
  message_reader.cc
  nearest_name.cc
  plain_json.cc
  scene_file.cc)
taut_warnings(taut_scene_file)
taut_quick_build(taut_scene_file)
taut_public_headers(taut_scene_file include)
target_link_libraries(taut_scene_file
  PUBLIC taut::proto absl::status absl::statusor absl::strings
  PRIVATE unistring $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
