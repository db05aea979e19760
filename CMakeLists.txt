cmake_minimum_required(VERSION 3.25)
project(taut VERSION 0.1.0 LANGUAGES C CXX)

option(TAUT_BUILD_SERVICE "Build tautd and the clients, which need gRPC" ON)
option(TAUT_BUILD_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})

include(cmake/compiler.cmake)

add_subdirectory(solver)

if(TAUT_BUILD_SERVICE)
  find_package(absl CONFIG REQUIRED)
  find_package(CLI11 CONFIG REQUIRED)
  include(cmake/protobuf.cmake)
  add_subdirectory(proto)
  add_subdirectory(server)
  add_subdirectory(client)
endif()

if(TAUT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
