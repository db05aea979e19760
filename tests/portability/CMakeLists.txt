add_executable(taut_portability body_scenes.cc feature_scenes.cc joint_scenes.cc main.cc stage.cc)
taut_warnings(taut_portability)
taut_exact_arithmetic(taut_portability)
target_compile_options(taut_portability PRIVATE -O0)
target_link_libraries(taut_portability PRIVATE solver_test_support)

add_test(NAME Portability.PinnedHashes
         COMMAND taut_portability ${CMAKE_CURRENT_SOURCE_DIR}/hashes.txt)
set_tests_properties(Portability.PinnedHashes PROPERTIES TIMEOUT 300)
