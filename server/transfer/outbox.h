#ifndef TAUT_SERVER_TRANSFER_OUTBOX_H_
#define TAUT_SERVER_TRANSFER_OUTBOX_H_

#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "server/transfer/quota.h"

namespace taut::transfer {

// The reader's side of a reply that comes as a stream.
struct Receiver {
  // Called on any thread when there is more to take. It must not block.
  std::function<void()> notify;
  std::stop_token stop;  // as in Call
};

// The messages of such a reply that its reader has not taken yet. Any thread may call.
class Outbox {
 public:
  struct Next {
    std::optional<std::string> message;  // encoded
    std::optional<absl::Status> end;     // set if there is no message, and none will follow
  };

  Outbox(Quota& calls, Quota& bytes, Receiver receiver)
      : place_(calls), bytes_(bytes), receiver_(std::move(receiver)) {}

  // Counts the call for as long as this lives.
  absl::Status Admit() { return place_.Add(1); }

  // Fails if the quota has no room, or the reader has gone.
  absl::Status Push(const google::protobuf::Message& message);
  // After the messages that wait. Only the first call counts.
  void End(absl::Status status);
  size_t waiting_bytes() const { return bytes_.amount(); }
  const std::stop_token& stop() const { return receiver_.stop; }

  Next Take();

 private:
  Quota::Share place_, bytes_;
  const Receiver receiver_;

  std::mutex mutex_;
  std::deque<std::string> messages_;
  std::optional<absl::Status> end_;
};

}  // namespace taut::transfer

#endif  // TAUT_SERVER_TRANSFER_OUTBOX_H_
