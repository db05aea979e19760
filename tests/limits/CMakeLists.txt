# A server's peak is higher when its fan-out thread has to wait for a core.
taut_test(limits_test
  ALONE MemoryTest.*
  SOURCES admission_test.cc flags_test.cc sharing_test.cc lease_test.cc memory_test.cc
          stopping_test.cc ../history/random_commands.cc
  LIBRARIES taut::client taut::grpc taut_host taut_save_support taut_test_process taut_test_support)
add_dependencies(limits_test tautd)
target_compile_definitions(limits_test PRIVATE $<$<BOOL:${TAUT_SANITIZE}>:TAUT_SANITIZED>)

foreach(bench bulk_bench realtime_bench)
  add_executable(${bench} ../bench/${bench}.cc)
  taut_warnings(${bench})
  taut_quick_build(${bench})
  target_link_libraries(${bench} PRIVATE taut::client taut::grpc taut_test_process taut_test_support)
  add_dependencies(${bench} tautd)
endforeach()
