# The C API as a library that needs no other. It is a project of its own, since it compiles Taut and
# what Taut uses again for each platform. scripts/build-c, build-windows and build-wasm configure it.
cmake_minimum_required(VERSION 3.25)
project(taut_c LANGUAGES C CXX)

cmake_path(SET checkout NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
set(TAUT_SOURCES ${checkout}build/sources CACHE PATH "Debian's sources of Taut's dependencies")

set(CMAKE_BUILD_TYPE Release)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(TAUT_COLD_OPTIMIZATION -O1)  # for code that a tick spends little time in
if(EMSCRIPTEN)
  add_compile_options(-msimd128)
  set(TAUT_COLD_OPTIMIZATION -Oz -flto)
  set(TAUT_HOT_MESSAGES "changes|math|packet|step")
elseif(MINGW)
  # g++ cannot align the stack for AVX on Windows, yet would spill as if it had.
  add_compile_options(-Wa,-mbig-obj,-muse-unaligned-vector-move)
  add_link_options(-static)
elseif(NOT MSVC)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  add_compile_options(-ffunction-sections -fdata-sections)
endif()

include(${checkout}cmake/ports/dependencies.cmake)
set(TAUT_BUILD_SERVICE OFF)
set(TAUT_BUILD_SIMULATION ON)
set(TAUT_UNITY ON)
add_subdirectory(${checkout} taut EXCLUDE_FROM_ALL)
foreach(target taut_proto taut_simulation taut_store_proto)
  target_compile_options(${target} PRIVATE ${TAUT_COLD_OPTIMIZATION})
endforeach()
if(EMSCRIPTEN)
  # A page must download it, so only the kernels are compiled for speed alone.
  target_compile_options(taut_solver PRIVATE -Os)
  set(cold core/checks geometry/derived_shapes history/* save/* vehicles/checks vehicles/definition world/*)
  list(TRANSFORM cold REPLACE ".+" "${checkout}solver/\\0.cc")
  file(GLOB cold CONFIGURE_DEPENDS ${cold})
  set_source_files_properties(${cold} TARGET_DIRECTORY taut_solver PROPERTIES COMPILE_OPTIONS -Oz)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${checkout}solver/*_kernel.cc ${checkout}solver/*_kernels.cc)
  # Clang flattens a function only one call deep, and a call passes its lanes through memory.
  set_source_files_properties(${kernels} TARGET_DIRECTORY taut_solver
                              PROPERTIES COMPILE_OPTIONS "-O2;-mllvm;-inline-threshold=1000")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc)
foreach(name fields message_reader nearest_name plain_json)
  list(APPEND sources ${checkout}server/scene_file/${name}.cc)
endforeach()

if(EMSCRIPTEN)
  # A module with its own memory, which imports a few functions of WASI and needs no other script.
  add_executable(taut_c ${sources})
  set_target_properties(taut_c PROPERTIES SUFFIX .wasm)
  set(exported [[__attribute__((used, visibility("default")))]])
  # Linking at -O1 leaves out the full run of wasm-opt, which takes long and makes it no faster.
  target_link_options(taut_c PRIVATE -O1 --no-entry -sSTANDALONE_WASM -sASSERTIONS=0
    -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=2GB -sSTACK_SIZE=1MB -sEXPORTED_FUNCTIONS=_malloc,_free
    -Wl,--lto-O2,--stack-first,--compress-relocations,--strip-debug)
elseif(WIN32)
  add_library(taut_c SHARED ${sources})
  set_target_properties(taut_c PROPERTIES PREFIX "")
  set(exported [[__declspec(dllexport)]])
  target_link_options(taut_c PRIVATE $<$<BOOL:${MINGW}>:-s>)
else()
  add_library(taut_c SHARED ${sources})
  set_target_properties(taut_c PROPERTIES SOVERSION 0)
  set(exported [[__attribute__((visibility("default")))]])
endif()
if(LINUX AND NOT EMSCRIPTEN)
  # It is never unloaded, since oneTBB's threads outlive the worlds.
  target_link_options(taut_c PRIVATE -s -static-libgcc -static-libstdc++
    LINKER:--gc-sections,--no-undefined,-z,nodelete,--version-script=${PROJECT_SOURCE_DIR}/exports.map)
endif()
set_target_properties(taut_c PROPERTIES OUTPUT_NAME taut EXPORT_NAME c UNITY_BUILD ON
                                        UNITY_BUILD_BATCH_SIZE 0)
taut_warnings(taut_c)
target_compile_options(taut_c PRIVATE ${TAUT_COLD_OPTIMIZATION} "-DTAUT_API=${exported}")
target_include_directories(taut_c PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(taut_c PRIVATE taut::simulation json)

if(NOT EMSCRIPTEN)
  include(${checkout}cmake/ports/install.cmake)
endif()
add_subdirectory(${checkout}tests/portability/ports tests EXCLUDE_FROM_ALL)
