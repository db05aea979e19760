find_package(SQLite3 REQUIRED)

add_library(taut_storage STATIC
  ack_file.cc
  data_directory.cc
  database.cc
  format1.cc
  journal.cc
  journal_store.cc
  recovery.cc
  world_file.cc
  world_writer.cc)
taut_warnings(taut_storage)
taut_quick_build(taut_storage)
target_link_libraries(taut_storage
  PUBLIC taut::simulation taut_runtime
  PRIVATE SQLite::SQLite3 PkgConfig::xxhash)
