add_subdirectory(arena)

add_executable(pendulum pendulum.cc)
taut_warnings(pendulum)
taut_quick_build(pendulum)
target_link_libraries(pendulum PRIVATE taut::client)

add_executable(prediction prediction.cc)
taut_warnings(prediction)
taut_quick_build(prediction)
target_link_libraries(prediction PRIVATE taut::client taut::simulation)

add_executable(example_scenes large_scenes/building.cc large_scenes/car.cc large_scenes/main.cc)
taut_warnings(example_scenes)
taut_quick_build(example_scenes)
taut_exact_arithmetic(example_scenes)
target_compile_features(example_scenes PRIVATE cxx_std_20)
target_include_directories(example_scenes PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(example_scenes PRIVATE taut::proto)
