find_package(absl CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)

add_library(taut_solver STATIC)
add_library(taut::solver ALIAS taut_solver)
taut_warnings(taut_solver)
taut_exact_arithmetic(taut_solver)
target_include_directories(taut_solver PUBLIC include PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(taut_solver
  PUBLIC absl::function_ref absl::status absl::statusor
  PRIVATE absl::strings Eigen3::Eigen hwy::hwy TBB::tbb)

# Kernels are built for AVX2, AVX-512 and NEON, and for one lane as the fallback.
target_compile_definitions(taut_solver PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)"
  HWY_COMPILE_ALL_ATTAINABLE)

add_subdirectory(geometry)
add_subdirectory(collision/narrow)
target_sources(taut_solver PRIVATE
  math/checks.cc
  math/float_environment.cc
  math/rotation.cc)
