find_package(TBB CONFIG REQUIRED)

add_library(solver_test_support STATIC
  any_joint.cc builder.cc random_edits.cc rigs.cc scenes.cc threads.cc)
taut_warnings(solver_test_support)
taut_exact_arithmetic(solver_test_support)
target_include_directories(solver_test_support PUBLIC ${taut_SOURCE_DIR})
target_link_libraries(solver_test_support PUBLIC taut::solver PRIVATE TBB::tbb)

# Apart, because it replaces operator new.
add_library(allocation_counter OBJECT allocations.cc)
target_compile_definitions(allocation_counter PRIVATE $<$<BOOL:${TAUT_SANITIZE}>:TAUT_SANITIZED>)
taut_warnings(allocation_counter)
target_include_directories(allocation_counter PUBLIC ${taut_SOURCE_DIR})
