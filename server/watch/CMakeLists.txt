add_library(taut_watch STATIC
  backlog.cc
  event_log.cc
  fanout.cc
  feed.cc
  grid.cc
  replica.cc
  request.cc
  resolved_interest.cc
  snapshot.cc
  subscribers.cc
  subscription.cc
  update.cc
  view.cc
  watcher.cc)
taut_warnings(taut_watch)
taut_exact_arithmetic(taut_watch)
target_compile_options(taut_watch PRIVATE $<$<CONFIG:Release>:-O2>)  # -O3 only builds slower
taut_precompile(taut_watch service)
target_link_libraries(taut_watch PUBLIC taut::simulation taut_scheduler absl::flat_hash_set)
