target_sources(taut_solver PRIVATE
  cache_bytes.cc
  install_caches.cc
  rebuild.cc
  record.cc)
