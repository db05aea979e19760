find_package(TBB CONFIG REQUIRED)

add_library(taut_fuzz_targets STATIC
  commands_target.cc imports_target.cc mutator.cc prediction_targets.cc promises.cc
  recordings_target.cc saves_target.cc scenes_target.cc small_scenes.cc
  ../history/random_commands.cc ../save/every_feature.cc)
taut_test_options(taut_fuzz_targets -O0
                  taut_import_fixture taut_save_support taut_scene_file taut_test_support
                  solver_test_support)
if(TAUT_SANITIZE)
  # The mutators are half of a fuzzer's time. They are not what is tested.
  target_compile_options(taut_fuzz_targets PRIVATE -O1 -fno-sanitize=undefined)
endif()

taut_test(fuzz_test SOURCES targets_test.cc LIBRARIES taut_fuzz_targets taut::proto)

# Every build compiles the entry points, but only scripts/fuzz has a libFuzzer to link them to.
add_library(taut_fuzz_entries OBJECT libfuzzer.cc)
taut_test_options(taut_fuzz_entries -O0 taut::proto absl::strings TBB::tbb)
if(TAUT_SANITIZE STREQUAL "address")
  add_executable(taut_fuzz)
  target_link_options(taut_fuzz PRIVATE -fsanitize=fuzzer)
  target_link_libraries(taut_fuzz PRIVATE taut_fuzz_entries taut_fuzz_targets)
endif()
