// The streaming calls. Each reactor lives until gRPC is done with it.
#ifndef TAUT_SERVER_RPC_STREAMS_H_
#define TAUT_SERVER_RPC_STREAMS_H_

#include "grpcpp/server_context.h"
#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/server_callback.h"
#include "server/host/host.h"

namespace taut::rpc {

grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* StartStepStream(host::Host& host);
grpc::ServerWriteReactor<grpc::ByteBuffer>* StartWatch(host::Host& host,
                                                       const grpc::ByteBuffer& request);
grpc::ServerReadReactor<grpc::ByteBuffer>* StartUpload(host::Host& host,
                                                       const grpc::CallbackServerContext& context,
                                                       grpc::ByteBuffer& response);
grpc::ServerReadReactor<grpc::ByteBuffer>* StartLoad(host::Host& host,
                                                     const grpc::CallbackServerContext& context,
                                                     grpc::ByteBuffer& response);
// For SaveWorldRequest, ExportSceneRequest and RecordWorldRequest.
template <typename Request>
grpc::ServerWriteReactor<grpc::ByteBuffer>* StartDownload(host::Host& host,
                                                          const grpc::ByteBuffer& request);

}  // namespace taut::rpc

#endif  // TAUT_SERVER_RPC_STREAMS_H_
