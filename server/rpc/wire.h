// Between gRPC's bytes and statuses and the host's messages and statuses.
#ifndef TAUT_SERVER_RPC_WIRE_H_
#define TAUT_SERVER_RPC_WIRE_H_

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/status.h"

namespace taut::rpc {

// With google.rpc.ErrorInfo and, if the status names a field, google.rpc.BadRequest.
grpc::Status ToGrpc(const absl::Status& status);

// The handlers parse for themselves because gRPC answers a malformed request with an empty
// UNIMPLEMENTED, or on a stream takes it for the client's last.
absl::Status Parse(grpc::ByteBuffer bytes, google::protobuf::Message& request);
absl::Status Serialize(const google::protobuf::Message& response, grpc::ByteBuffer& bytes);

}  // namespace taut::rpc

#endif  // TAUT_SERVER_RPC_WIRE_H_
