# Headers and their templates take most of a source's time to compile, so a build from nothing is
# much quicker if sources are compiled in groups. A build after one edit is slower.

# Sets `declared` to the names that a file declares outside any class or function, or for a source,
# in its unnamed namespaces. Sets `mentioned` to all that it uses unqualified. This relies on
# clang-format's layout, and on the capitals in the names of types, functions and constants.
function(taut_read_names file text declared mentioned)
  string(REGEX REPLACE "\n}  // namespace\n" "\n`\n" text "${text}")
  string(REGEX REPLACE "//[^\n]*|\"[^\"\n]*\"|\n(class|struct) [A-Za-z0-9_]+;" "" text "${text}")
  string(REGEX REPLACE "[][;\\]" "=" text "${text}")  # these mean something in a CMake list

  set(lines "${text}")
  if(file MATCHES "\\.cc$")
    string(REGEX MATCHALL "\nnamespace {\n[^`]*" lines "${text}")
  endif()
  string(REGEX REPLACE "\n(TEST|INSTANTIATE|static_assert|using [A-Za-z0-9_]*::)" "\n " lines
                       "${lines}")
  string(REGEX MATCHALL "\n[A-Za-z][^(\n]*\\(?" lines "${lines}")
  string(REGEX REPLACE " : [^\n]*|= [A-Za-z0-9_:]+" " =" lines "${lines}")
  string(REGEX MATCHALL "[ *&\n]k?[A-Z][A-Za-z0-9_]*( final)? *[({=]" names "${lines}")
  list(TRANSFORM names REPLACE "^.([A-Za-z0-9_]+).*" "\\1")
  string(REGEX MATCHALL "\nenum [A-Z{][^}]*" enums "${text}")
  string(REGEX MATCHALL "k[A-Z][A-Za-z0-9_]*" enumerators "${enums}")
  set(${declared} ${names} ${enumerators} PARENT_SCOPE)

  string(REGEX REPLACE "(\\.|->)[A-Za-z0-9_]+" "" text "${text}")
  string(REGEX REPLACE "::[A-Za-z0-9_]+" "::" text "${text}")
  string(REGEX MATCHALL "[A-Za-z0-9_]*[A-Z][A-Za-z0-9_]*|[a-z0-9_]+::" names "${text}")
  list(TRANSFORM names REPLACE "::" "")
  list(REMOVE_DUPLICATES names)
  set(${mentioned} "${names}" PARENT_SCOPE)
endfunction()

# Sets the global properties DECLARED:file and MENTIONED:file; SHARED:file, for its namespaces and
# using-declarations, which another file may repeat; and SEEN:file, which lists the file and all of
# this project's headers that it reaches.
function(taut_scan file)
  get_property(known GLOBAL PROPERTY SEEN:${file} SET)
  if(known)
    return()
  endif()
  set_property(GLOBAL PROPERTY SEEN:${file} ${file})
  file(READ ${file} text)
  taut_read_names(${file} "${text}" declared mentioned)
  set_property(GLOBAL PROPERTY DECLARED:${file} ${declared})
  set_property(GLOBAL PROPERTY MENTIONED:${file} ${mentioned})

  string(REGEX MATCHALL "\n(using|namespace) [A-Za-z0-9_:]+::[A-Za-z0-9_]+" shared "${text}")
  list(TRANSFORM shared REPLACE "\n[a-z]+ :*" "")
  set_property(GLOBAL PROPERTY SHARED:${file} ${shared})

  set(seen ${file})
  string(REGEX MATCHALL "#include \"[^\"]+" includes "${text}")
  list(TRANSFORM includes REPLACE "#include \"" "")
  foreach(include IN LISTS includes)
    foreach(root "" solver/include/ server/simulation/include/ server/scene_file/include/
                 client/c/include/ client/cpp/include/ client/import/include/)
      set(header ${PROJECT_SOURCE_DIR}/${root}${include})
      if(EXISTS ${header})
        taut_scan(${header})
        get_property(more GLOBAL PROPERTY SEEN:${header})
        list(APPEND seen ${more})
      endif()
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES seen)
  set_property(GLOBAL PROPERTY SEEN:${file} ${seen})
endfunction()

# Joins one of those properties of several files.
function(taut_gather property files result)
  set(all "")
  foreach(file IN LISTS files)
    get_property(some GLOBAL PROPERTY ${property}:${file})
    list(APPEND all ${some})
  endforeach()
  set(${result} "${all}" PARENT_SCOPE)
endfunction()

# Whether those of `files` that `source` would not see by itself bring in no name that it mentions,
# or that a header which it adds to them declares.
function(taut_fits source files result)
  get_property(seen GLOBAL PROPERTY SEEN:${source})
  set(added ${seen})
  list(REMOVE_ITEM added ${files})
  taut_gather(DECLARED "${added}" names)
  get_property(mentioned GLOBAL PROPERTY MENTIONED:${source})
  list(APPEND names ${mentioned})

  list(REMOVE_ITEM files ${seen})
  taut_gather(DECLARED "${files}" foreign)
  taut_gather(SHARED "${files}" foreign_shared)
  taut_gather(SHARED "${seen}" own_shared)
  list(REMOVE_ITEM foreign_shared ${own_shared})
  list(TRANSFORM foreign_shared REPLACE ".*:" "")

  set(rest ${names})
  list(REMOVE_ITEM rest ${foreign} ${foreign_shared})
  string(COMPARE EQUAL "${rest}" "${names}" fits)
  set(${result} ${fits} PARENT_SCOPE)
endfunction()

# Each source joins the first group that has room, and in which its names mean what they do alone.
# If one is misjudged, set its property SKIP_UNITY_BUILD_INCLUSION.
function(taut_group_sources target sources)
  set(room 150000)  # bytes; larger groups would leave cores idle
  get_target_property(directory ${target} SOURCE_DIR)
  set(groups "")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory} NORMALIZE)
    # A kernel includes itself once for each SIMD level. The rest have effects with no name to see.
    file(STRINGS ${source} signs
         REGEX "hwy/foreach_target\\.h|^using (enum|namespace) |^[A-Za-z][^(]* operator")
    if(NOT signs STREQUAL "")
      continue()
    endif()
    taut_scan(${source})

    list(LENGTH groups fresh)
    set(size_${fresh} 0)
    set(files_${fresh} "")
    foreach(group IN LISTS groups fresh)
      taut_fits(${source} "${files_${group}}" fits)
      if(fits AND size_${group} LESS room)
        set(chosen ${group})
        break()
      endif()
    endforeach()

    get_property(seen GLOBAL PROPERTY SEEN:${source})
    list(APPEND files_${chosen} ${seen})
    list(REMOVE_DUPLICATES files_${chosen})
    list(APPEND groups ${chosen})
    list(REMOVE_DUPLICATES groups)
    file(SIZE ${source} size)
    math(EXPR size_${chosen} "${size_${chosen}} + ${size}")
    # Targets of one directory that share a source also share this property.
    set_source_files_properties(${source} TARGET_DIRECTORY ${target}
                                PROPERTIES UNITY_GROUP ${target}_${chosen})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # g++ takes every source in a group for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# protoc gives two arrays the same names in every file.
function(taut_group_generated_sources target)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 14 UNITY_BUILD_UNIQUE_ID TAUT_SOURCE_ID
    UNITY_BUILD_CODE_BEFORE_INCLUDE [[
#include <google/protobuf/generated_message_reflection.h>
#define TAUT_PASTE(a, b) a##b
#define TAUT_JOIN(a, b) TAUT_PASTE(a, b)
#define schemas TAUT_JOIN(schemas_, TAUT_SOURCE_ID)
#define file_default_instances TAUT_JOIN(instances_, TAUT_SOURCE_ID)]])
endfunction()

# For every target of `directory` and those below it.
function(taut_compile_in_groups directory)
  taut_list_targets(${directory} targets)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cc$")
    list(LENGTH sources count)
    if(count GREATER 1 AND sources MATCHES "\\.pb\\.cc")
      taut_group_generated_sources(${target})
    elseif(count GREATER 1)
      taut_group_sources(${target} "${sources}")
    endif()
  endforeach()
endfunction()
