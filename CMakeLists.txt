cmake_minimum_required(VERSION 3.25)
project(taut VERSION 0.1.0 LANGUAGES C CXX)

option(TAUT_BUILD_SERVICE "Build tautd and the clients, which need gRPC" ON)
option(TAUT_BUILD_VIEWER "Build the page of `taut view`, which needs npm" ${PROJECT_IS_TOP_LEVEL})
option(TAUT_BUILD_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(TAUT_UNITY "Compile sources in groups, for a quick build from nothing" OFF)
set(TAUT_SANITIZE "" CACHE STRING "address (with undefined behaviour), thread, or empty")

include(cmake/compiler.cmake)
include(cmake/sanitize.cmake)

add_subdirectory(solver)
taut_instrument(taut_solver OPTIMIZED)

if(TAUT_BUILD_SERVICE)
  find_package(absl CONFIG REQUIRED)
  find_package(CLI11 CONFIG REQUIRED)
  include(cmake/protobuf.cmake)
  add_subdirectory(proto)
  add_subdirectory(server)
  add_subdirectory(client)
  taut_instrument(taut_simulation COMPARISONS)
  taut_instrument(taut_scene_file COMPARISONS)
endif()

if(TAUT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()

if(TAUT_UNITY)
  include(cmake/unity.cmake)
  taut_compile_in_groups(${PROJECT_SOURCE_DIR})
endif()
