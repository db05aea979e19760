#ifndef TAUT_SERVER_HOST_SUBSCRIPTION_H_
#define TAUT_SERVER_HOST_SUBSCRIPTION_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "server/host/backlog.h"
#include "server/host/frame.h"
#include "server/host/task_thread.h"

namespace taut::host {

// Collects the frames of a world for the replies to one caller's steps.
//
// The world only leaves a pointer in an inbox. The courier thread moves it to the reader's backlog,
// merging if the reader is behind. So a reader's speed never reaches a tick.
class Subscription : public std::enable_shared_from_this<Subscription> {
 public:
  enum class Kind : uint8_t {
    kStepStream,  // told of the end
    kOneReply,    // told nothing
  };

  struct Next {
    FramePtr frame;                   // null if none waits
    std::optional<absl::Status> end;  // set if no frame will follow those that wait
  };

  // `notify` runs on the courier.
  Subscription(Kind kind, TaskThread& courier, std::function<void()> notify)
      : kind_(kind), courier_(courier), notify_(std::move(notify)) {}

  Kind kind() const { return kind_; }

  // For the world.
  void Push(FramePtr frame);
  void End(absl::Status status);

  // For the reader.
  Next TakeAll();
  std::optional<absl::Status> end();

  // Set by the world that it joins, which alone uses `wants_states`.
  std::optional<uint64_t> world_id;
  bool wants_states = true;

 private:
  void CallCourier();
  void Deliver();
  bool EmptyInbox();

  const Kind kind_;
  TaskThread& courier_;
  const std::function<void()> notify_;

  std::mutex backlog_mutex_;  // taken before `inbox_mutex_`
  Backlog backlog_;

  std::mutex inbox_mutex_;
  Backlog inbox_;  // merges only if the courier itself falls behind
  bool courier_called_ = false;
  std::optional<absl::Status> end_;
};

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_SUBSCRIPTION_H_
