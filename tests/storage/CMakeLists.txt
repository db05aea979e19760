taut_test(storage_test
  SOURCES failures_test.cc kill_test.cc restart_test.cc
  LIBRARIES taut::client taut_host taut_save_support taut_test_process taut_test_support)
add_dependencies(storage_test taut tautd)

add_executable(durability_bench ../bench/durability_bench.cc)
taut_warnings(durability_bench)
taut_quick_build(durability_bench)
target_link_libraries(durability_bench PRIVATE taut_host taut_test_support)
