find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

add_library(taut_simulation STATIC
  admission.cc
  agenda.cc
  blueprint.cc
  commands.cc
  constraint_codec.cc
  decode.cc
  effort.cc
  encode.cc
  encode_changes.cc
  encode_shapes.cc
  errors.cc
  field_mask.cc
  group_edits.cc
  history.cc
  kept_batch.cc
  known_fields.cc
  local_world.cc
  numbers.cc
  prefabs.cc
  queries.cc
  read.cc
  reopening.cc
  report.cc
  request_log.cc
  shapes.cc
  simulation.cc
  stage.cc
  timeline.cc)
add_library(taut::simulation ALIAS taut_simulation)
taut_warnings(taut_simulation)
taut_exact_arithmetic(taut_simulation)
taut_precompile(taut_simulation service)
target_compile_options(taut_simulation PRIVATE $<$<CONFIG:Release>:-O2>)  # -O3 only builds slower
taut_public_headers(taut_simulation ../include)
# The layers above use its other headers too.
target_include_directories(taut_simulation INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(taut_simulation
  PUBLIC taut::proto taut::solver taut_store_proto absl::flat_hash_map absl::strings
  PRIVATE absl::flat_hash_set absl::inlined_vector PkgConfig::xxhash)
