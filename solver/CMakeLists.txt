find_package(absl CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)

add_library(taut_solver STATIC)
add_library(taut::solver ALIAS taut_solver)
taut_warnings(taut_solver)
taut_exact_arithmetic(taut_solver)
taut_public_headers(taut_solver include)
target_link_libraries(taut_solver
  PUBLIC absl::cord absl::function_ref absl::status absl::statusor absl::strings
  PRIVATE absl::inlined_vector $<BUILD_INTERFACE:Eigen3::Eigen> hwy::hwy TBB::tbb)

# Kernels are built for AVX2, AVX-512, NEON and WebAssembly, and for one lane as the fallback.
target_compile_definitions(taut_solver PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)"
  HWY_BROKEN_EMU128=1 HWY_COMPILE_ALL_ATTAINABLE)

# Highway compiles its NEON target with +crypto, and g++ will not inline a vector's constructor into
# std::array's unless the whole file has it too. No code here uses those instructions.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  target_compile_options(taut_solver PRIVATE -march=armv8-a+crypto)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
if(EMSCRIPTEN)
  list(FILTER sources EXCLUDE REGEX "/core/parallel\\.cc$")
else()
  list(FILTER sources EXCLUDE REGEX "/core/serial\\.cc$")
endif()
target_sources(taut_solver PRIVATE ${sources})

# span_bench links its own parallel loops in place of these.
set_source_files_properties(core/parallel.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
