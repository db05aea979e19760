#ifndef TAUT_SERVER_TRANSFER_DOWNLOAD_H_
#define TAUT_SERVER_TRANSFER_DOWNLOAD_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <stop_token>
#include <utility>
#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "server/base/outbox.h"
#include "server/scheduler/memory_budget.h"
#include "server/transfer/quota.h"

namespace taut::transfer {

// The reader's side of a save, an export or a recording.
struct Receiver {
  std::function<void()> notify;  // as in Outbox
  std::stop_token stop;          // as in Call
};

// The outbox of such a reply, which draws on the server's quotas. Any thread may call.
class Download final : public Outbox, public std::enable_shared_from_this<Download> {
 public:
  Download(Quota& calls, Quota& bytes, scheduler::MemoryBudget& memory, Receiver receiver)
      : Outbox(std::move(receiver.notify)),
        slot_(calls),
        bytes_(bytes),
        memory_(memory),
        stop_(std::move(receiver.stop)) {}

  // Counts the call for as long as this lives.
  absl::Status Admit() { return slot_.Add(1); }

  // Fails if the quota or the memory has no room, or the reader has gone.
  absl::Status Send(const google::protobuf::Message& message);
  // The two halves of Send, so that the memory budget judges many messages together, before any is
  // written. `headroom_bytes` is as in MemoryBudget::Account.
  absl::Status Add(const google::protobuf::Message& message);
  absl::Status Flush(size_t headroom_bytes);

  size_t waiting_bytes() const { return bytes_.amount(); }
  const std::stop_token& stop() const { return stop_; }

 private:
  void OnItemDone(size_t bytes) override;

  Quota::Share slot_, bytes_;
  scheduler::MemoryBudget& memory_;
  const std::stop_token stop_;
};

}  // namespace taut::transfer

#endif  // TAUT_SERVER_TRANSFER_DOWNLOAD_H_
