find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

add_library(taut_simulation STATIC
  admission/admission.cc
  admission/batch_cost.cc
  changes/encode_changes.cc
  changes/report.cc
  codec/constraint_codec.cc
  codec/decode.cc
  codec/encode.cc
  codec/encode_shapes.cc
  codec/field_mask.cc
  codec/known_fields.cc
  codec/numbers.cc
  codec/shapes.cc
  commands/commands.cc
  commands/group_edits.cc
  commands/world_state.cc
  drawing/canvas.cc
  drawing/draw.cc
  drawing/draw_joint.cc
  prefabs/compiled_prefab.cc
  prefabs/prefabs.cc
  reads/queries.cc
  reads/read.cc
  recording/player.cc
  recording/reader.cc
  recording/record_file.cc
  recording/recorded_frame.cc
  recording/sampler.cc
  recording/writer.cc
  rollback/buffered_batch.cc
  rollback/history.cc
  rollback/input_buffer.cc
  rollback/timeline.cc
  save/bounded_parse.cc
  save/container.cc
  save/diff.cc
  save/export.cc
  save/read_state.cc
  save/save_file.cc
  save/write_state.cc
  state_machine/request_log.cc
  state_machine/save_and_replay.cc
  state_machine/simulation.cc
  errors.cc
  local_world.cc)
add_library(taut::simulation ALIAS taut_simulation)
taut_warnings(taut_simulation)
taut_exact_arithmetic(taut_simulation)
taut_precompile(taut_simulation service)
target_compile_options(taut_simulation PRIVATE $<$<CONFIG:Release>:-O2>)  # -O3 only builds slower
taut_public_headers(taut_simulation include)
# The layers above use its other headers too.
target_include_directories(taut_simulation INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(taut_simulation
  PUBLIC taut::proto taut::solver taut_store_proto absl::flat_hash_map absl::strings
  PRIVATE absl::flat_hash_set absl::inlined_vector PkgConfig::xxhash)
