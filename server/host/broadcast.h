#ifndef TAUT_SERVER_HOST_BROADCAST_H_
#define TAUT_SERVER_HOST_BROADCAST_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "server/host/task_thread.h"
#include "server/simulation/state_machine/simulation.h"
#include "server/streams/feed.h"
#include "server/streams/update.h"

namespace taut::host {

class Watcher;

// Runs a world's Feed on the courier. The world's task leaves one update in an inbox, however many
// watch, and wakes the courier only when a snapshot is due.
//
// It closes once nobody has watched for as long as a reader may resume.
class Broadcast : public std::enable_shared_from_this<Broadcast> {
 public:
  // These four are for the world's task, at a moment when it has published every change. Add and
  // Publish are false if it has closed.
  Broadcast(const simulation::Simulation& simulation, TaskThread& courier);
  bool Add(const std::shared_ptr<Watcher>& watcher, const simulation::Simulation& simulation);
  bool Publish(const simulation::Simulation& simulation,
               std::shared_ptr<const simulation::Report> report);
  // Each watcher first gets what it has not been sent.
  void End(absl::Status status);

  // The rest is for any thread.
  void Hear(std::weak_ptr<Watcher> with_request);
  void Wake();
  size_t CountWatchers();
  uint64_t Lag();  // as in Audience

 private:
  // A request is obeyed only once the feed has all that the world published before it.
  struct Caller {
    std::weak_ptr<Watcher> watcher;
    uint64_t revision = 0;
    std::optional<streams::RollCall> roll_call;  // for one that joins
  };

  void CallCourier();
  void SetAlarm(Time time);
  std::vector<std::shared_ptr<Watcher>> Watchers();

  void Run();
  void TakeUpdate();
  void TakeRequests();
  bool Rest();
  void Close(const absl::Status& status);

  TaskThread& courier_;
  streams::Observer observer_;  // the world's task's

  // The courier's.
  std::unique_ptr<streams::Feed> feed_ = std::make_unique<streams::Feed>();
  bool mid_round_ = false;
  std::optional<Time> deserted_;

  std::mutex mutex_;
  v1::Version version_;  // the world's latest
  double tick_rate_ = 0;
  std::deque<streams::Update> inbox_;
  size_t inbox_size_ = 0;             // the sum of their sizes
  std::optional<uint64_t> due_tick_;  // of the first that was due since the inbox was last empty
  std::vector<Caller> callers_;
  std::vector<std::weak_ptr<Watcher>> watchers_;
  streams::Schedule schedule_;
  std::optional<Time> alarm_;
  bool courier_called_ = false;  // Run is posted or under way
  bool woken_ = false;           // since Run last looked for work
  std::optional<absl::Status> end_;
  bool closed_ = false;
};

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_BROADCAST_H_
