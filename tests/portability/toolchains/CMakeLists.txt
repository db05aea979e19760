# The solver and taut_portability alone, as quick to build as can be. scripts/portability configures
# it once for each other toolchain.
cmake_minimum_required(VERSION 3.25)
project(taut_portability LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(TAUT_BUILD_SERVICE OFF CACHE BOOL "")
add_subdirectory(../../.. taut)
include(../quick_build.cmake)

# Headers take most of a source's time, so the sources of a few folders are compiled as one. If two
# of them have a private name in common, rename one or add it to `alone`. Kernels include
# themselves once for each SIMD level, and must be alone.
set(alone "_kernels?|tree_query|cylinder_distance|cylinder_points|separation|shape_cast")
function(compile_together group folders)
  file(GLOB_RECURSE sources ${taut_SOURCE_DIR}/solver/*.cc)
  list(FILTER sources INCLUDE REGEX "/solver/(${folders})/[^/]+$")
  list(FILTER sources EXCLUDE REGEX "(${alone})\\.cc$")
  set_source_files_properties(${sources} TARGET_DIRECTORY taut_solver
                              PROPERTIES UNITY_GROUP ${group})
endfunction()

set_target_properties(taut_solver PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
compile_together(narrow "narrow_phase")
compile_together(queries "geometry|history|queries")
compile_together(direct "direct|impacts|projection|quality")
compile_together(characters "broad_phase|characters|contacts|continuous|core")
compile_together(save "save")
compile_together(world "events|islands|joints|rows|state|step|world")
