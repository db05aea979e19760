add_executable(taut_bench solver_bench.cc)
taut_warnings(taut_bench)
taut_exact_arithmetic(taut_bench)
target_link_libraries(taut_bench PRIVATE solver_test_support absl::flags absl::flags_parse)

add_executable(ladder_bench ladder_bench.cc)
taut_warnings(ladder_bench)
taut_exact_arithmetic(ladder_bench)
target_link_libraries(ladder_bench PRIVATE solver_test_support)
