add_library(taut_simulation STATIC
  commands.cc
  constraint_codec.cc
  decode.cc
  encode.cc
  encode_changes.cc
  errors.cc
  field_mask.cc
  group_edits.cc
  known_fields.cc
  numbers.cc
  read.cc
  request_log.cc
  simulation.cc)
add_library(taut::simulation ALIAS taut_simulation)
taut_warnings(taut_simulation)
taut_exact_arithmetic(taut_simulation)
target_compile_features(taut_simulation PUBLIC cxx_std_20)
target_include_directories(taut_simulation PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(taut_simulation
  PUBLIC taut::proto taut::solver absl::flat_hash_map absl::strings)
