# A user's project. It finds an installed Taut, or fetches one from TAUT_URL.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(TAUT_URL)
  include(FetchContent)
  FetchContent_Declare(taut GIT_REPOSITORY ${TAUT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(taut)
else()
  find_package(taut 0.1 REQUIRED)

  # No installed header needs one that was left behind.
  get_target_property(directories taut::client INTERFACE_INCLUDE_DIRECTORIES)
  list(GET directories 0 include)
  file(GLOB_RECURSE lines RELATIVE ${include} ${include}/taut/*.h)
  list(TRANSFORM lines REPLACE "(.+)" "#include \"\\1\"\n")
  file(WRITE ${PROJECT_BINARY_DIR}/every_header.cc ${lines}
       "int main() { return taut::importer::Import(\"\").ok(); }\n")
  add_executable(every_header ${PROJECT_BINARY_DIR}/every_header.cc)
  target_link_libraries(every_header PRIVATE taut::grpc taut::importer taut::solver)
endif()

add_executable(remote remote.cc)
target_link_libraries(remote PRIVATE taut::client)

add_executable(local local.cc)
target_link_libraries(local PRIVATE taut::client taut::simulation)
