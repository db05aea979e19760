#ifndef TAUT_SERVER_WORLDS_WORLD_RUNNER_H_
#define TAUT_SERVER_WORLDS_WORLD_RUNNER_H_

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/scheduler/pacer.h"
#include "server/simulation/state_machine/simulation.h"
#include "server/storage/journal_observer.h"
#include "server/watch/subscribers.h"
#include "server/worlds/lease.h"
#include "server/worlds/pending_step.h"
#include "server/worlds/services.h"
#include "server/worlds/stats.h"
#include "server/worlds/tick_admission.h"
#include "taut/v1/world_service.pb.h"

namespace taut::worlds {

// A simulation with its clock, its waiting steps and its readers. What is not marked otherwise
// is for the one task that owns the world.
class WorldRunner {
 public:
  WorldRunner(std::string name, storage::Metadata metadata, simulation::Simulation simulation,
              const Services& services);

  // As of the latest tick or edit. Any thread may call these four.
  v1::World Describe() const;
  WorldStats Stats() const;
  bool HasRealTimeClock() const;
  Lease& lease() { return lease_; }

  // Any thread may call this too. Long work stops with `why`, now and later.
  void StopWork(absl::Status why);

  const simulation::Simulation& simulation() const { return simulation_; }

  void Enqueue(PendingStep step);
  absl::Status Watch(const std::shared_ptr<watch::Watcher>& watcher, TaskThread& fanout_thread);
  void AddObserver(std::shared_ptr<storage::JournalObserver> observer);
  // `report` covers the changes that they have not seen.
  void NotifyObservers(const simulation::Report& report);
  simulation::DeferredSave Capture(bool with_history) { return simulation_.Capture(with_history); }
  // An error while the world is held.
  absl::Status CheckNotHeld() const { return HoldError(metadata_.hold); }
  // Not while stepping().
  absl::Status Update(const v1::UpdateWorldRequest& request);
  // Fails the steps with `status`, and ends the streams.
  void End(const absl::Status& status, const absl::Status& for_watches);

  // Does the next piece of work, if there is any now. It holds at most one tick.
  void Advance();
  bool HasWork() const;
  bool has_brief_ticks() const { return has_brief_ticks_; }
  // When there will be work even if no request comes.
  std::optional<Time> next_tick() const;
  // Whether a step has run some of its ticks but not all.
  bool stepping() const { return stepping_; }

 private:
  struct Summary {
    storage::Metadata metadata;
    absl::Status halted;
    WorldSettings settings;
    v1::Version version;
    WorldCounts counts;
    size_t prefabs = 0, instances = 0;
    uint32_t history_ticks = 0;
    uint64_t oldest_tick = 0;
    Totals totals;
    size_t awake_bodies = 0, contacts = 0, memory_bytes = 0;
    float group_error = 0;
    RaisedRigCounts raised_rigs{};
  };

  void AdvanceManually();
  void AdvanceInRealTime();
  void Hold();
  absl::Status CheckTick();
  absl::Status CheckNotStopped() const;
  absl::Status Halt(const absl::Status& why, bool was_halted);
  absl::StatusOr<float> Tick(const Interrupt& caller);
  void PublishEdits();
  void Publish();
  void Summarize();
  bool real_time() const { return metadata_.clock == v1::CLOCK_REAL_TIME; }
  double tick_rate() const { return simulation_.world().settings().tick_rate; }

  const std::string name_;
  const Services& services_;
  storage::Metadata metadata_;
  Lease lease_;  // has the lease and the hold of `metadata_`, for other threads
  simulation::Simulation simulation_;
  TickAdmission tick_admission_;
  watch::Subscribers subscribers_;
  std::vector<std::shared_ptr<storage::JournalObserver>> observers_;
  simulation::Report report_;
  uint64_t published_revision_;

  scheduler::Pacer pacer_;
  std::deque<PendingStep> steps_;
  bool stepping_ = false;
  bool has_brief_ticks_ = false;  // as the latest was

  Totals totals_;
  float group_error_ = 0;
  Time next_sample_;  // of `group_error_`

  mutable std::mutex summary_mutex_;
  Summary summary_;
  absl::Status stopped_;  // set once, under `summary_mutex_`, before `is_stopped_`
  std::atomic<bool> is_stopped_ = false;
};

}  // namespace taut::worlds

#endif  // TAUT_SERVER_WORLDS_WORLD_RUNNER_H_
