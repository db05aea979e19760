add_library(taut_rpc STATIC
  address.cc
  server.cc
  streams.cc
  wire.cc)
taut_warnings(taut_rpc)
taut_quick_build(taut_rpc)
target_link_libraries(taut_rpc
  PUBLIC taut_host
  PRIVATE taut::grpc gRPC::grpc taut_error_details gRPC::grpc++_reflection)
