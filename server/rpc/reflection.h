// gRPC's own reflection service cannot be made to ask for a token, and takes a thread for each
// caller.
#ifndef TAUT_SERVER_RPC_REFLECTION_H_
#define TAUT_SERVER_RPC_REFLECTION_H_

#include "grpc/reflection/v1/reflection.pb.h"

namespace taut::rpc {

using ReflectionRequest = grpc::reflection::v1::ServerReflectionRequest;
using ReflectionResponse = grpc::reflection::v1::ServerReflectionResponse;

ReflectionResponse Reflect(const ReflectionRequest& request);

}  // namespace taut::rpc

#endif  // TAUT_SERVER_RPC_REFLECTION_H_
