// The two streaming calls. Each reactor lives until gRPC is done with it.
#ifndef TAUT_SERVER_RPC_STREAMS_H_
#define TAUT_SERVER_RPC_STREAMS_H_

#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/server_callback.h"
#include "server/host/host.h"

namespace taut::rpc {

grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* StartStepStream(host::Host& host);
grpc::ServerWriteReactor<grpc::ByteBuffer>* StartWatch(host::Host& host,
                                                       const grpc::ByteBuffer& request);

}  // namespace taut::rpc

#endif  // TAUT_SERVER_RPC_STREAMS_H_
