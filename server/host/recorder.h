#ifndef TAUT_SERVER_HOST_RECORDER_H_
#define TAUT_SERVER_HOST_RECORDER_H_

#include <memory>

#include "server/host/task_thread.h"
#include "server/host/transfer_outbox.h"
#include "server/host/witness.h"

namespace taut::host {

// A witness that sends a recording to `outbox`, for as long as anything else keeps that alive. It
// samples on the world's task and encodes on `encoder`. Samples that wait draw on `bytes`.
std::shared_ptr<Witness> NewRecorder(std::weak_ptr<Outbox> outbox, TaskThread& encoder,
                                     Quota& bytes);

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_RECORDER_H_
