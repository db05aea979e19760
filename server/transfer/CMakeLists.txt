find_package(TBB CONFIG REQUIRED)

add_library(taut_transfer STATIC download.cc recorder.cc transfers.cc)
taut_warnings(taut_transfer)
taut_quick_build(taut_transfer)
target_link_libraries(taut_transfer PUBLIC taut_worlds PRIVATE TBB::tbb)
