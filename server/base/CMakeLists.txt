find_package(nlohmann_json CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_library(taut_log STATIC log.cc)
taut_warnings(taut_log)
taut_quick_build(taut_log)
target_compile_features(taut_log PUBLIC cxx_std_20)
target_include_directories(taut_log PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(taut_log PUBLIC absl::strings absl::time
                               PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog)

add_library(taut_runtime STATIC outbox.cc task_thread.cc)
taut_warnings(taut_runtime)
taut_quick_build(taut_runtime)
target_include_directories(taut_runtime PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(taut_runtime PUBLIC taut::solver PRIVATE Threads::Threads)
