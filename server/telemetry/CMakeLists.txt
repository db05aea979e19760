find_package(Threads REQUIRED)

add_library(taut_log STATIC log.cc)
taut_warnings(taut_log)
taut_quick_build(taut_log)
target_compile_features(taut_log PUBLIC cxx_std_20)
target_include_directories(taut_log PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(taut_log PUBLIC absl::strings absl::time PRIVATE Threads::Threads)

find_package(prometheus-cpp CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libevent REQUIRED IMPORTED_TARGET libevent_core libevent_extra libevent_openssl)
find_package(OpenSSL REQUIRED)

add_library(taut_metrics STATIC metrics.cc status_server.cc)
taut_warnings(taut_metrics)
taut_quick_build(taut_metrics)
target_compile_definitions(taut_metrics PRIVATE TAUT_RELEASE="${PROJECT_VERSION}")
target_link_libraries(taut_metrics
  PUBLIC taut::solver taut_access taut_log
  PRIVATE OpenSSL::SSL PkgConfig::libevent prometheus-cpp::core)
