#ifndef TAUT_SERVER_SIMULATION_STATE_MACHINE_SIMULATION_IMPL_H_
#define TAUT_SERVER_SIMULATION_STATE_MACHINE_SIMULATION_IMPL_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "server/simulation/rollback/timeline.h"
#include "server/simulation/state_machine/request_log.h"
#include "server/simulation/state_machine/sent_poses.h"
#include "server/simulation/state_machine/simulation.h"
#include "server/simulation/state_machine/sources.h"

namespace taut::simulation {

// A timeline, with the revision, the request log, the sources and the journal.
struct Simulation::Impl {
  Impl(WorldState state, uint64_t first_epoch) : timeline(std::move(state)), epoch(first_epoch) {}

  // Answers a retry from the request log, and otherwise calls Accept.
  absl::StatusOr<v1::BatchResult> ApplyOnce(const v1::Batch& batch, RequestScope& request);
  // Runs the batch, or schedules a stamped one. `encoded` may be empty unless KeepsBytesOf it.
  absl::StatusOr<v1::BatchResult> Accept(const v1::Batch& batch, std::string encoded,
                                         RequestScope& request);
  absl::Status ApplyEntry(const JournalEntry& given, Simulation& simulation, Report& report);
  bool KeepsBytesOf(const v1::Batch& batch) const {
    return batch.has_tick() || keeps_journal || timeline.history() != nullptr;
  }
  void Correct();
  absl::Status Step(Report& report, WorkGuard* guard);
  // Call it with every report that is given out, and with none after any other change to the
  // history.
  void UpdateSent(const Report* report);
  // Journals the batches that the timeline has just withdrawn. `tick` and `hash` are from before
  // the step or correction that withdrew them.
  void CommitWithdrawals(uint64_t tick, uint64_t hash);
  void NoteRefusal(const v1::Batch& batch, const absl::Status& why);
  // Every change ends here. `describe` sets the kind of its entry, if there is a journal.
  void Commit(absl::FunctionRef<void(JournalEntry&)> describe);

  Timeline timeline;
  uint64_t epoch;
  uint64_t revision = 0;
  std::optional<SentPoses> sent;  // with a history
  RequestLog requests;
  Sources sources;
  bool keeps_journal = false;
  std::vector<JournalEntry> journal;
  std::vector<store::v1::RefusedBatch> refused;  // for its next entry
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_STATE_MACHINE_SIMULATION_IMPL_H_
