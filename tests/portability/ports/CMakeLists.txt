# The checks of the pinned hashes, on a port's own libraries. client/c adds this folder.
file(GLOB sources ../*.cc)
set(support ${taut_SOURCE_DIR}/tests/solver/support)
add_executable(taut_portability ${sources} ${support}/any_joint.cc ${support}/builder.cc
                                ${support}/rigs.cc ${support}/scenes.cc ${support}/threads.cc)
set_target_properties(taut_portability PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
taut_exact_arithmetic(taut_portability)
target_compile_options(taut_portability PRIVATE -O0)
target_include_directories(taut_portability PRIVATE ${taut_SOURCE_DIR})
target_link_libraries(taut_portability PRIVATE taut::solver TBB::tbb)

if(EMSCRIPTEN)
  target_link_options(taut_portability PRIVATE -O1 -sASSERTIONS=0 -sALLOW_MEMORY_GROWTH
                                               -sNODERAWFS -sSTACK_SIZE=1MB)
else()
  add_executable(taut_threads ${taut_SOURCE_DIR}/tests/c/threads.cc)
  target_link_libraries(taut_threads PRIVATE taut_c)
endif()
