#ifndef TAUT_SERVER_BASE_OUTBOX_H_
#define TAUT_SERVER_BASE_OUTBOX_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>
#include "absl/status/status.h"
#include "server/base/reader_buffer.h"

namespace taut {

// The encoded messages of a streamed reply that its reader has not taken yet, and the status that
// follows them. Any thread may call.
class Outbox : public ReaderBuffer {
 public:
  using Message = std::shared_ptr<const std::string>;  // shared by the readers that get it
  struct Next {
    Message message;                  // null if none waits
    std::optional<absl::Status> end;  // set if none ever will
  };
  struct Waiting {
    size_t items = 0, bytes = 0;
    std::optional<uint64_t> oldest_tick;
  };

  // `notify` says that Take has something new. It runs on any thread, under no lock of the host's,
  // and must not block.
  explicit Outbox(std::function<void()> notify) : notify_(std::move(notify)) {}

  // After the messages that wait. Only the first call counts.
  void End(absl::Status status);

  // A message counts as waiting until the call after the one that gave it, while it is written.
  Next Take();
  Waiting waiting() const;

  Usage usage() const override;
  void Evict(const absl::Status& why) override;
  absl::Status eviction() const;  // OK unless it has been evicted

 protected:
  // Queues one item, such as a snapshot, which has one or more messages. An eviction before Notify
  // frees the whole item, whereas after it gRPC may hold its first message while the reader stalls.
  void Enqueue(const std::vector<Message>& messages, uint64_t tick);
  void Notify() { notify_(); }

  // The reader has finished with an item of this size. No lock is held.
  virtual void OnItemDone(size_t bytes) = 0;

 private:
  struct Item {
    std::vector<Message> messages;
    size_t bytes = 0;
    uint64_t tick = 0;
  };

  const std::function<void()> notify_;

  mutable std::mutex mutex_;
  std::deque<Item> items_;
  size_t bytes_ = 0;
  size_t taken_ = 0;          // messages of the first item
  size_t writing_bytes_ = 0;  // of the last message taken, which gRPC holds even after an eviction
  Time waiting_since_;
  std::optional<absl::Status> end_;
  bool evicted_ = false;
};

}  // namespace taut

#endif  // TAUT_SERVER_BASE_OUTBOX_H_
