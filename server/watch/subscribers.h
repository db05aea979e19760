#ifndef TAUT_SERVER_WATCH_SUBSCRIBERS_H_
#define TAUT_SERVER_WATCH_SUBSCRIBERS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/status.h"
#include "server/base/task_thread.h"
#include "server/simulation/changes/report.h"
#include "server/simulation/state_machine/simulation.h"
#include "server/watch/subscription.h"

namespace taut::watch {

class Fanout;
class Watcher;

// The readers of one world: those that step it, and those that watch it. A reader leaves by letting
// go of its subscription or its watcher.
class Subscribers {
 public:
  // `world_id` tells the world from any other, even of the same name.
  Subscribers(uint64_t world_id, size_t max_streams)
      : world_id_(world_id), max_streams_(max_streams) {}

  // Does nothing if it has been added already.
  absl::Status Add(const std::shared_ptr<Subscription>& subscription);
  // Every change so far must have been published.
  absl::Status Add(const std::shared_ptr<Watcher>& watcher,
                   const simulation::Simulation& simulation, TaskThread& fanout_thread);
  bool has_fanout() const { return fanout_ != nullptr; }

  // Takes the contents of `report` if a reader wants them; if none does, the world goes on using
  // the same buffers.
  void Publish(const simulation::Simulation& simulation, simulation::Report& report);
  // A watch ends with `for_watches`, and any other with `status`. New readers may join afterwards.
  void End(const absl::Status& status, const absl::Status& for_watches);

  // Any thread may ask these two. The rest is for the world's task.
  size_t CountStreams() const;
  // The ticks since the oldest snapshot that is due, and that some watch has not taken.
  uint64_t Lag() const;

 private:
  std::vector<std::shared_ptr<Subscription>> Subscriptions();
  size_t CountStepStreams() const;
  absl::Status CheckRoomForStream() const;
  void SetFanout(std::shared_ptr<Fanout> fanout);

  const uint64_t world_id_;
  const size_t max_streams_;

  mutable std::mutex mutex_;  // the world's task, which alone writes these, reads without it
  std::vector<std::weak_ptr<Subscription>> subscriptions_;
  std::shared_ptr<Fanout> fanout_;  // null unless it has lately been watched
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_SUBSCRIBERS_H_
