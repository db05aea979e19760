target_sources(taut_simulation PRIVATE
  bounded_parse.cc
  container.cc
  diff.cc
  export.cc
  read_moment.cc
  save_file.cc
  write_moment.cc)
