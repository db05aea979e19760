if(NOT TAUT_BUILD_SERVICE)
  add_subdirectory(simulation)
  return()
endif()

# Each folder includes only those before it.
add_subdirectory(base)
add_subdirectory(scene_file)
add_subdirectory(simulation)
add_subdirectory(storage)
add_subdirectory(shapes)
add_subdirectory(scheduler)
add_subdirectory(watch)
add_subdirectory(worlds)
add_subdirectory(transfer)
add_subdirectory(host)
add_subdirectory(access)
add_subdirectory(telemetry)
add_subdirectory(rpc)

add_executable(tautd daemon/flags.cc daemon/scenes.cc daemon/signals.cc tautd.cc)
taut_warnings(tautd)
taut_quick_build(tautd)
target_compile_definitions(tautd PRIVATE TAUT_RELEASE="${PROJECT_VERSION}")
target_link_libraries(tautd PRIVATE
  taut_health taut_metrics taut_rpc taut_scene_file absl::cleanup absl::synchronization
  CLI11::CLI11)
