#ifndef TAUT_SERVER_WATCH_FANOUT_H_
#define TAUT_SERVER_WATCH_FANOUT_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "server/base/task_thread.h"
#include "server/simulation/state_machine/simulation.h"
#include "server/watch/feed.h"
#include "server/watch/update.h"

namespace taut::watch {

class Watcher;

// Runs a world's Feed on the fan-out thread. The world's task leaves one update in an inbox,
// however many watch, and wakes the fan-out thread only when a snapshot is due.
//
// It closes once nobody has watched for as long as a reader may resume.
class Fanout : public std::enable_shared_from_this<Fanout> {
 public:
  // These four are for the world's task, once it has published every change. Add and
  // Publish are false if it has closed.
  Fanout(const simulation::Simulation& simulation, TaskThread& fanout_thread);
  bool Add(const std::shared_ptr<Watcher>& watcher, const simulation::Simulation& simulation);
  bool Publish(const simulation::Simulation& simulation,
               std::shared_ptr<const simulation::Report> report);
  // Each watcher first gets what it has not been sent.
  void End(absl::Status status);

  // The rest is for any thread.
  void OnRequest(std::weak_ptr<Watcher> with_request);
  void Wake();
  size_t CountWatchers();
  uint64_t Lag();  // as in Subscribers

 private:
  // A request takes effect only once the feed has all that the world published before it.
  struct PendingRequest {
    std::weak_ptr<Watcher> watcher;
    uint64_t revision = 0;
    std::optional<ReportingSet> reporting_set;  // for one that joins
  };

  void ScheduleRun();
  void SetTimer(Time time);
  std::vector<std::shared_ptr<Watcher>> Watchers();

  void Run();
  void TakeUpdate();
  void TakeRequests();
  bool TryToIdle();
  void Close(const absl::Status& status);

  TaskThread& fanout_thread_;
  UpdateBuilder updates_;  // the world's task's

  // The fan-out thread's.
  std::unique_ptr<Feed> feed_ = std::make_unique<Feed>();
  bool mid_round_ = false;
  std::optional<Time> idle_since_;

  std::mutex mutex_;
  v1::Version version_;  // the world's latest
  double tick_rate_ = 0;
  std::deque<Update> inbox_;
  size_t inbox_size_ = 0;             // the sum of their sizes
  std::optional<uint64_t> due_tick_;  // of the first that was due since the inbox was last empty
  std::vector<PendingRequest> requests_;
  std::vector<std::weak_ptr<Watcher>> watchers_;
  Schedule schedule_;
  std::optional<Time> timer_;
  bool run_scheduled_ = false;  // Run is posted or under way
  bool woken_ = false;          // since Run last looked for work
  std::optional<absl::Status> end_;
  bool closed_ = false;
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_FANOUT_H_
