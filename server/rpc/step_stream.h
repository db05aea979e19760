#ifndef TAUT_SERVER_RPC_STEP_STREAM_H_
#define TAUT_SERVER_RPC_STEP_STREAM_H_

#include <memory>

#include "server/host/host.h"

namespace taut::rpc {

class Stream;

// Serves one StepStream call.
std::shared_ptr<Stream> NewStepStream(host::Host& host);

}  // namespace taut::rpc

#endif  // TAUT_SERVER_RPC_STEP_STREAM_H_
