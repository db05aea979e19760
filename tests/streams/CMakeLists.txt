taut_test(streams_test
  SOURCES feed_test.cc mirror_test.cc oracle.cc property_test.cc ../history/random_commands.cc
  LIBRARIES taut::client taut_watch taut_test_process taut_test_support)
add_dependencies(streams_test taut tautd)

add_executable(load_bench ../bench/load_bench.cc)
taut_warnings(load_bench)
taut_quick_build(load_bench)
target_link_libraries(load_bench PRIVATE
  taut::client taut::grpc taut_test_process taut_test_support absl::flags absl::flags_parse
  absl::synchronization)
add_dependencies(load_bench tautd)
