find_package(prometheus-cpp CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libevent REQUIRED IMPORTED_TARGET GLOBAL libevent_core libevent_extra libevent_openssl)
find_package(OpenSSL REQUIRED)

add_library(taut_metrics STATIC metrics.cc status_server.cc)
taut_warnings(taut_metrics)
taut_quick_build(taut_metrics)
target_compile_definitions(taut_metrics PRIVATE TAUT_RELEASE="${PROJECT_VERSION}")
target_link_libraries(taut_metrics
  PUBLIC taut::solver taut_access taut_log
  PRIVATE OpenSSL::SSL PkgConfig::libevent prometheus-cpp::core)
