find_package(TBB CONFIG REQUIRED)

add_library(taut_scheduler STATIC machine.cc memory_budget.cc pacer.cc scheduler.cc)
taut_warnings(taut_scheduler)
taut_quick_build(taut_scheduler)
target_link_libraries(taut_scheduler PUBLIC taut::simulation taut_runtime PRIVATE TBB::tbb)
