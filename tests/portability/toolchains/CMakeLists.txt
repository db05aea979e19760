# The solver and taut_portability alone, as quick to build as can be. scripts/portability configures
# it once for each other toolchain.
cmake_minimum_required(VERSION 3.25)
project(taut_portability LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(TAUT_BUILD_SERVICE OFF CACHE BOOL "")
add_subdirectory(../../.. taut)
add_subdirectory(../../solver/support support)
add_subdirectory(.. portability)

target_compile_options(solver_test_support PRIVATE -O0)
# Most of a source's time goes on these.
target_precompile_headers(taut_solver PRIVATE
  <algorithm> <array> <atomic> <cmath> <map> <memory> <optional> <span> <variant> <vector>
  <Eigen/Geometry> <absl/functional/function_ref.h> <absl/status/statusor.h>
  <absl/strings/str_cat.h>)
# Or ccache would find the precompiled header new each time.
target_compile_options(taut_solver PRIVATE
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
