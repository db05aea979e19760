find_package(TBB CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_library(taut_host STATIC
  audience.cc
  backlog.cc
  brake.cc
  broadcast.cc
  exchange.cc
  host.cc
  hosted_world.cc
  journal.cc
  journals.cc
  limits.cc
  machine.cc
  memory_budget.cc
  pacer.cc
  recorder.cc
  registry.cc
  scheduler.cc
  shape_store.cc
  subscription.cc
  task_thread.cc
  tenure.cc
  transfer_outbox.cc
  transfers.cc
  watcher.cc
  workshop.cc
  world_runner.cc)
taut_warnings(taut_host)
taut_quick_build(taut_host)
taut_precompile(taut_host service)
target_compile_definitions(taut_host PRIVATE TAUT_RELEASE="${PROJECT_VERSION}")
target_link_libraries(taut_host
  PUBLIC taut::simulation taut_storage taut_streams
  PRIVATE TBB::tbb Threads::Threads)
