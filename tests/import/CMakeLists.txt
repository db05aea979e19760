find_package(Eigen3 CONFIG REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_library(taut_import_fixture STATIC fixture.cc)
taut_warnings(taut_import_fixture)
taut_quick_build(taut_import_fixture)
target_include_directories(taut_import_fixture PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(taut_import_fixture
  PUBLIC taut::importer taut_test_process
         absl::str_format absl::strings nlohmann_json::nlohmann_json GTest::gmock
  PRIVATE Eigen3::Eigen)

taut_test(import_test
  SOURCES compression_test.cc gltf_physics_test.cc gltf_refusals_test.cc gltf_test.cc layout_test.cc
          obj_test.cc props_test.cc urdf_test.cc
  LIBRARIES taut_import_fixture taut::simulation meshoptimizer::meshoptimizer
            PkgConfig::import_formats)

taut_test(import_cli_test SOURCES cli_test.cc LIBRARIES taut_import_fixture taut::client)
add_dependencies(import_cli_test taut tautd)
