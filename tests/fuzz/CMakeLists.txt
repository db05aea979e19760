find_package(TBB CONFIG REQUIRED)

add_library(taut_fuzz_targets STATIC
  commands_target.cc mutator.cc promises.cc saves_target.cc scenes_target.cc
  ../history/random_commands.cc ../save/every_feature.cc)
taut_test_options(taut_fuzz_targets -O0
                  taut::client taut_save_support taut_test_support solver_test_support)
target_compile_definitions(taut_fuzz_targets PRIVATE
  TAUT_EXAMPLES="${PROJECT_SOURCE_DIR}/client/examples")

taut_test(fuzz_test SOURCES targets_test.cc LIBRARIES taut_fuzz_targets taut::proto)

# Every build compiles the entry points, but only scripts/fuzz has a libFuzzer to link them to.
add_library(taut_fuzz_entries OBJECT libfuzzer.cc)
taut_test_options(taut_fuzz_entries -O0 taut::proto absl::strings TBB::tbb)
if(TAUT_SANITIZE STREQUAL "address")
  add_executable(taut_fuzz)
  target_link_options(taut_fuzz PRIVATE -fsanitize=fuzzer)
  target_link_libraries(taut_fuzz PRIVATE taut_fuzz_entries taut_fuzz_targets)
endif()
