# The checks of the pinned hashes, on a port's own libraries. client/c adds this folder.
include(../quick_build.cmake)

if(EMSCRIPTEN)
  target_link_options(taut_portability PRIVATE -O1 -sASSERTIONS=0 -sALLOW_MEMORY_GROWTH
                                               -sNODERAWFS -sSTACK_SIZE=1MB)
else()
  add_executable(taut_threads ${taut_SOURCE_DIR}/tests/c/threads.cc)
  target_link_libraries(taut_threads PRIVATE taut_c)
endif()
