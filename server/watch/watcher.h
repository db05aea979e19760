#ifndef TAUT_SERVER_WATCH_WATCHER_H_
#define TAUT_SERVER_WATCH_WATCHER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <atomic>
#include <functional>
#include "absl/status/status.h"
#include "server/base/outbox.h"
#include "server/scheduler/memory_budget.h"
#include "server/watch/feed.h"
#include "taut/v1/watch.pb.h"

namespace taut::watch {

class Fanout;

// One snapshot stream, between its call and its world's Fanout. Any thread may call. The caller
// leaves by letting go of it.
class Watcher final : public Outbox, public Sink, public std::enable_shared_from_this<Watcher> {
 public:
  Watcher(scheduler::MemoryBudget& memory, std::function<void()> notify)
      : Outbox(std::move(notify)), memory_(memory) {}
  ~Watcher() override;

  // For the call. Host::Watch sets the first request. One that has not taken effect is replaced.
  absl::Status SetRequest(const v1::WatchWorldRequest& request);

  // For the fan-out.
  void Attach(std::weak_ptr<Fanout> fanout);
  std::optional<Request> TakeRequest();
  bool HasRoom() override;
  void Send(EncodedSnapshotPtr snapshot) override;
  bool closed() const override { return !eviction().ok(); }

  void Evict(const absl::Status& why) override;

 private:
  void OnItemDone(size_t bytes) override;
  void WakeFanout();

  scheduler::MemoryBudget& memory_;
  std::atomic<bool> skipped_ = false;  // for lack of room, so the fan-out must be woken

  std::mutex mutex_;
  std::weak_ptr<Fanout> fanout_;
  uint64_t requests_ = 0;
  std::optional<Request> request_;
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_WATCHER_H_
