if(NOT TARGET PkgConfig::xxhash)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(taut_simulation STATIC ${sources})
add_library(taut::simulation ALIAS taut_simulation)
taut_warnings(taut_simulation)
taut_exact_arithmetic(taut_simulation)
taut_precompile(taut_simulation service)
target_compile_options(taut_simulation PRIVATE $<$<CONFIG:Release>:-O2>)  # -O3 only builds slower
taut_public_headers(taut_simulation include)
# The layers above use its other headers too.
target_include_directories(taut_simulation INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(taut_simulation
  PUBLIC taut::proto taut::solver taut_store_proto absl::flat_hash_map absl::strings
  PRIVATE absl::flat_hash_set absl::inlined_vector PkgConfig::xxhash)
