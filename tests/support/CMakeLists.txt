add_library(taut_test_support STATIC levels.cc messages.cc numeric_fields.cc)
taut_warnings(taut_test_support)
taut_quick_build(taut_test_support)
target_include_directories(taut_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(taut_test_support PUBLIC taut::proto absl::statusor absl::strings GTest::gmock)

add_library(taut_save_support STATIC saves.cc)
taut_warnings(taut_save_support)
taut_quick_build(taut_save_support)
target_link_libraries(taut_save_support PUBLIC taut::simulation)

add_library(taut_test_process STATIC ../e2e/process.cc)
taut_warnings(taut_test_process)
taut_quick_build(taut_test_process)
target_include_directories(taut_test_process PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(taut_test_process PUBLIC
  TAUT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TAUT_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  TAUT_CHECKED_SUFFIX="$<$<BOOL:${TAUT_TWINS}>:_checked>")
target_compile_features(taut_test_process PUBLIC cxx_std_20)
target_link_libraries(taut_test_process PUBLIC absl::strings GTest::gmock)
