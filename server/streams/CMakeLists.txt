add_library(taut_streams STATIC
  coverage.cc
  feed.cc
  grid.cc
  news_log.cc
  parcel.cc
  replica.cc
  request.cc
  update.cc
  view.cc)
taut_warnings(taut_streams)
taut_exact_arithmetic(taut_streams)
taut_precompile(taut_streams service)
target_compile_options(taut_streams PRIVATE $<$<CONFIG:Release>:-O2>)  # -O3 only builds slower
target_link_libraries(taut_streams PUBLIC taut::simulation absl::flat_hash_set)
