set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  find_program(CCACHE ccache)
  if(CCACHE)
    # Without these, ccache passes over precompiled headers, and preprocesses each source twice.
    set(CMAKE_CXX_COMPILER_LAUNCHER
        env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 ${CCACHE})
  endif()
endif()

if(MSVC)
  add_compile_options(/bigobj /utf-8 /Zc:__cplusplus /Zc:preprocessor)
  add_compile_definitions(NOMINMAX)
endif()

# Designated initialisers leave fields at their defaults on purpose.
function(taut_warnings target)
  if(MSVC)
    return()
  endif()
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -Wno-psabi
                                           $<$<BOOL:${PROJECT_IS_TOP_LEVEL}>:-Werror>)
endfunction()

# For a library that is installed. `directory` holds its part of include/taut.
function(taut_public_headers target directory)
  cmake_path(ABSOLUTE_PATH directory NORMALIZE)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${directory}>
                                       PRIVATE ${PROJECT_SOURCE_DIR})
endfunction()

# For code whose arithmetic reaches a world's state. The compiler may not fuse a multiply and an
# add by itself, and g++ 12's vectoriser does so in spite of -ffp-contract=off.
function(taut_exact_arithmetic target)
  if(MSVC)
    target_compile_options(${target} PRIVATE /fp:precise)  # which fuses nothing, from 2022 on
  else()
    target_compile_options(${target} PRIVATE -ffp-contract=off -fno-tree-vectorize
                                             -fno-tree-slp-vectorize -fno-math-errno)
  endif()
  # The linker keeps one copy of each template that is not inlined. Under Eigen's own name that
  # could be a vectorised one, from any other part of the program.
  target_compile_definitions(${target} PRIVATE EIGEN_DONT_VECTORIZE Eigen=TautEigen)
endfunction()

# For code that waits on sockets or is generated: -O3 doubles its build time and gains nothing.
function(taut_quick_build target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# For a target with many sources. `header` is one of those in cmake/precompiled.
function(taut_precompile target header)
  target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled/${header}.h)
endfunction()
