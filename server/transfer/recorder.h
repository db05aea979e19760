#ifndef TAUT_SERVER_TRANSFER_RECORDER_H_
#define TAUT_SERVER_TRANSFER_RECORDER_H_

#include <memory>

#include "server/base/task_thread.h"
#include "server/storage/journal_observer.h"
#include "server/transfer/download.h"

namespace taut::transfer {

// An observer that sends a recording to `download`, for as long as anything else keeps that alive.
// It samples on the world's task and encodes on `encoder`. Samples that wait draw on `bytes`.
std::shared_ptr<storage::JournalObserver> NewRecorder(std::weak_ptr<Download> download,
                                                      TaskThread& encoder, Quota& bytes);

}  // namespace taut::transfer

#endif  // TAUT_SERVER_TRANSFER_RECORDER_H_
