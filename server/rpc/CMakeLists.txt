taut_proto_library(taut_reflection_proto ROOT ${TAUT_GRPC_PROTO_DIR}
                   FILES grpc/reflection/v1/reflection.proto)

add_library(taut_rpc STATIC
  address.cc
  interceptor.cc
  methods.cc
  reflection.cc
  server.cc
  step_stream.cc
  stream.cc
  token_quotas.cc
  watch_stream.cc)
taut_warnings(taut_rpc)
taut_quick_build(taut_rpc)
target_link_libraries(taut_rpc
  PUBLIC taut_access taut_host taut_log
  PRIVATE gRPC::grpc++ gRPC::grpc taut_error_details taut_reflection_proto)
