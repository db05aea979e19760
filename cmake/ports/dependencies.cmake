# The parts of Abseil, Protobuf, Highway and oneTBB that the simulation uses, compiled for the port's
# platform from the Debian source packages in TAUT_SOURCES. Their own builds compile several times
# as much, and one source at a time. Taut's find_package calls then find these.

# Sets `root` to the unpacked source of `package`.
macro(taut_find_source package)
  file(GLOB root LIST_DIRECTORIES true ${TAUT_SOURCES}/${package}/${package}-*)
  if(NOT IS_DIRECTORY "${root}")
    message(FATAL_ERROR "${TAUT_SOURCES} has no source of ${package}; scripts/build-c fetches it")
  endif()
endmacro()

# taut_dependency(NAME INCLUDE_DIRECTORY SOURCE_DIRECTORY SUFFIX GROUP...)
# Each GROUP is names with spaces between, which are compiled as one.
function(taut_dependency name include directory suffix)
  add_library(${name} STATIC)
  target_include_directories(${name} SYSTEM PUBLIC ${include})
  target_compile_options(${name} PRIVATE -w ${TAUT_COLD_OPTIMIZATION})
  # Or the macros of windows.h, such as ERROR, would reach the sources that follow.
  target_compile_definitions(${name} PRIVATE $<$<PLATFORM_ID:Windows>:NOGDI>)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set(index 0)
  foreach(group IN LISTS ARGN)
    separate_arguments(sources UNIX_COMMAND "${group}")
    list(TRANSFORM sources REPLACE ".+" "${directory}/\\0.${suffix}")
    target_sources(${name} PRIVATE ${sources})
    math(EXPR index "${index} + 1")
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${index})
  endforeach()
endfunction()

# Headers that are the same on every platform, without the rest of this machine's /usr/include.
function(taut_header_library name header)
  find_path(${name}_DIRECTORY ${header} PATHS /usr/include REQUIRED NO_CMAKE_FIND_ROOT_PATH)
  file(COPY ${${name}_DIRECTORY}/${header} DESTINATION ${PROJECT_BINARY_DIR}/headers)
  add_library(${name} INTERFACE)
  target_include_directories(${name} SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/headers)
endfunction()

taut_find_source(abseil)
if(WIN32)
  # Its linker wants even what only unused functions call.
  set(zone time/internal/cctz/src/time_zone)
  set(calendar "time/time time/internal/cctz/src/zone_info_source ${zone}_fixed ${zone}_if
                ${zone}_impl ${zone}_info ${zone}_libc ${zone}_lookup" ${zone}_posix)
endif()
taut_dependency(abseil ${root} ${root}/absl cc
  "base/internal/cycleclock base/internal/low_level_alloc base/internal/raw_logging
   base/internal/spinlock base/internal/spinlock_wait base/internal/strerror base/internal/sysinfo
   base/internal/thread_identity base/internal/throw_delegate base/internal/unscaledcycleclock
   container/internal/raw_hash_set debugging/stacktrace hash/internal/city hash/internal/hash
   hash/internal/low_level_hash numeric/int128 profiling/internal/exponential_biased
   status/status status/status_payload_printer status/statusor"
  "strings/ascii strings/charconv strings/escaping strings/internal/charconv_bigint
   strings/internal/charconv_parse strings/internal/escaping strings/internal/memutil
   strings/internal/utf8 strings/match strings/str_cat strings/str_replace
   strings/string_view"
  "strings/cord strings/internal/cord_internal strings/internal/cord_rep_btree_navigator
   strings/internal/cord_rep_btree_reader strings/internal/cord_rep_consume
   strings/internal/cord_rep_crc strings/internal/cordz_functions strings/internal/cordz_handle
   strings/internal/cordz_info"
  "strings/cord_analysis strings/internal/cord_rep_btree strings/numbers"
  "debugging/symbolize strings/internal/cord_rep_ring"
  "synchronization/internal/create_thread_identity synchronization/internal/graphcycles
   synchronization/internal/per_thread_sem synchronization/internal/waiter synchronization/mutex
   time/clock time/duration"
  ${calendar})
if(WIN32)
  target_link_libraries(abseil PRIVATE dbghelp)
endif()
foreach(part cleanup cord flat_hash_map flat_hash_set function_ref inlined_vector status statusor
             strings)
  add_library(absl::${part} ALIAS abseil)
endforeach()

taut_find_source(protobuf)
taut_dependency(protobuf ${root}/src ${root}/src/google/protobuf cc
  "any_lite arena arenastring arenaz_sampler generated_enum_util generated_message_util
   implicit_weak_message inlined_string_field io/coded_stream io/strtod io/zero_copy_stream
   io/zero_copy_stream_impl_lite map message_lite parse_context repeated_field repeated_ptr_field
   stubs/common stubs/stringpiece stubs/stringprintf stubs/structurally_valid stubs/strutil
   stubs/substitute wire_format_lite"
  "any descriptor descriptor_database io/tokenizer"
  "descriptor.pb extension_set"
  "dynamic_message extension_set_heavy field_mask.pb generated_message_bases map_field
   reflection_ops unknown_field_set wire_format"
  "generated_message_reflection io/io_win32 io/zero_copy_stream_impl stubs/int128 stubs/status"
  "message text_format")
# Some sources leave Protobuf's macros defined.
set_target_properties(protobuf PROPERTIES UNITY_BUILD_CODE_AFTER_INCLUDE
  "#ifdef PROTOBUF_NAMESPACE\n#include <google/protobuf/port_undef.inc>\n#endif")
add_library(protobuf::libprotobuf ALIAS protobuf)
set(Protobuf_INCLUDE_DIR ${root}/src)
find_program(PROTOC protoc REQUIRED)
add_executable(protobuf::protoc IMPORTED)
set_target_properties(protobuf::protoc PROPERTIES IMPORTED_LOCATION ${PROTOC})

taut_find_source(highway)
taut_dependency(highway ${root} ${root}/hwy cc targets)
target_compile_definitions(highway PUBLIC HWY_STATIC_DEFINE)
add_library(hwy::hwy ALIAS highway)

if(EMSCRIPTEN)
  add_library(onetbb INTERFACE)
else()
  taut_find_source(onetbb)
  taut_dependency(onetbb ${root}/include ${root}/src/tbb cpp
    "address_waiter allocator arena arena_slot dynamic_link exception global_control governor main
     market misc misc_ex observer_proxy private_server profiling rml_tbb semaphore
     small_object_pool task task_dispatcher task_group_context")
  # Without dynamic loading it looks for no allocator or hwloc beside it.
  target_compile_definitions(onetbb PUBLIC __TBB_NO_IMPLICIT_LINKAGE=1
                             PRIVATE __TBB_BUILD __TBB_DYNAMIC_LOAD_ENABLED=0
                                     __TBB_SOURCE_DIRECTLY_INCLUDED=1)
  # In place of its header that would export it from a DLL.
  target_compile_definitions(onetbb PRIVATE __TBB_detail__export_H TBB_EXPORT= TBBMALLOC_EXPORT=)
  target_compile_options(onetbb PRIVATE -O2 $<$<CXX_COMPILER_ID:GNU>:-flifetime-dse=1>)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT MSVC)
    target_compile_options(onetbb PRIVATE -mrtm -mwaitpkg)
  endif()
endif()
add_library(TBB::tbb ALIAS onetbb)

taut_header_library(json nlohmann)
taut_header_library(xxhash xxhash.h)
target_compile_definitions(xxhash INTERFACE XXH_INLINE_ALL)
add_library(PkgConfig::xxhash ALIAS xxhash)
find_package(Eigen3 CONFIG REQUIRED GLOBAL PATHS /usr/share/eigen3 NO_CMAKE_FIND_ROOT_PATH)

foreach(package absl hwy tbb)
  file(TOUCH ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}-config.cmake)
endforeach()
