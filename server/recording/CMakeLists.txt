target_sources(taut_simulation PRIVATE
  picture.cc
  player.cc
  reader.cc
  record_file.cc
  sampler.cc
  writer.cc)
