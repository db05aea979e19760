#ifndef TAUT_SERVER_WATCH_SUBSCRIPTION_H_
#define TAUT_SERVER_WATCH_SUBSCRIPTION_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <atomic>
#include "absl/status/status.h"
#include "server/base/reader_buffer.h"
#include "server/base/task_thread.h"
#include "server/scheduler/memory_budget.h"
#include "server/watch/backlog.h"

namespace taut::watch {

// Collects the reports of a world for the replies to one caller's steps.
//
// The world only leaves a pointer in an inbox. The fan-out thread moves it to the reader's backlog,
// merging if the reader is behind. So a reader's speed never reaches a tick.
class Subscription final : public ReaderBuffer, public std::enable_shared_from_this<Subscription> {
 public:
  enum class Kind : uint8_t {
    kStepStream,  // told of the end
    kOneReply,    // told nothing
  };

  static constexpr uint64_t kNoWorld = UINT64_MAX;

  struct Next {
    ReportPtr report;                 // null if none waits
    std::optional<absl::Status> end;  // set if no report will follow those that wait
  };

  // `notify` runs on the fan-out thread.
  Subscription(Kind kind, TaskThread& fanout_thread, scheduler::MemoryBudget& memory,
               std::function<void()> notify)
      : kind_(kind), fanout_thread_(fanout_thread), memory_(memory), notify_(std::move(notify)) {}

  Kind kind() const { return kind_; }

  // For the world.
  void Push(ReportPtr report);
  void End(absl::Status status);

  // For the reader.
  Next TakeAll();
  std::optional<absl::Status> end();

  Usage usage() const override { return {backlog_bytes_ + inbox_bytes_, last_taken_}; }
  void Evict(const absl::Status& why) override;

  // Set by the world that it joins, which alone uses the other two.
  std::atomic<uint64_t> world_id = kNoWorld;
  bool wants_states = true;
  int steps_wanting_states = 0;  // begun and not finished: a stream may have several in one tick

 private:
  void ScheduleRun();
  void Deliver();
  bool EmptyInbox();

  const Kind kind_;
  TaskThread& fanout_thread_;
  scheduler::MemoryBudget& memory_;
  const std::function<void()> notify_;

  std::mutex backlog_mutex_;  // taken before `inbox_mutex_`
  Backlog backlog_;
  std::atomic<size_t> backlog_bytes_ = 0;
  std::atomic<Time> last_taken_ = Now();

  std::mutex inbox_mutex_;
  Backlog inbox_;                        // merges only if the fan-out thread itself falls behind
  std::atomic<size_t> inbox_bytes_ = 0;  // once it merges
  bool run_scheduled_ = false;
  std::optional<absl::Status> end_;
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_SUBSCRIPTION_H_
