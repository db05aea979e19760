add_library(bench_scenes STATIC bench_scenes.cc)
taut_warnings(bench_scenes)
taut_exact_arithmetic(bench_scenes)
target_link_libraries(bench_scenes PUBLIC solver_test_support)

# solver_bench(NAME SOURCE LIBRARY...)
function(solver_bench name source)
  add_executable(${name} ${source})
  taut_warnings(${name})
  taut_exact_arithmetic(${name})
  taut_quick_build(${name})
  target_link_libraries(${name} PRIVATE solver_test_support ${ARGN})
endfunction()

solver_bench(taut_bench solver_bench.cc
             bench_scenes allocation_counter absl::flags absl::flags_parse)
solver_bench(span_bench span_bench.cc bench_scenes)
solver_bench(scale_bench scale_bench.cc)
solver_bench(ladder_bench ladder_bench.cc)
