add_subdirectory(simulation)
add_subdirectory(host)
add_subdirectory(rpc)

add_executable(tautd tautd.cc)
taut_warnings(tautd)
taut_quick_build(tautd)
target_compile_definitions(tautd PRIVATE TAUT_RELEASE="${PROJECT_VERSION}")
target_link_libraries(tautd PRIVATE taut_rpc taut_health absl::cleanup CLI11::CLI11)
