#ifndef TAUT_SERVER_SIMULATION_STATE_MACHINE_SIMULATION_IMPL_H_
#define TAUT_SERVER_SIMULATION_STATE_MACHINE_SIMULATION_IMPL_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "server/simulation/rollback/timeline.h"
#include "server/simulation/state_machine/request_log.h"
#include "server/simulation/state_machine/simulation.h"
#include "server/simulation/state_machine/sources.h"

namespace taut::simulation {

// A timeline, and the books that are kept of all that it is asked to do.
struct Simulation::Impl {
  Impl(WorldState state, uint64_t first_epoch) : timeline(std::move(state)), epoch(first_epoch) {}

  absl::StatusOr<v1::BatchResult> ApplyOnce(const v1::Batch& batch, RequestScope& request);
  absl::StatusOr<v1::BatchResult> Accept(const v1::Batch& batch, RequestScope& request);
  absl::Status ApplyEntry(const JournalEntry& given, Simulation& simulation, Report& report);
  void Correct();
  // Enters what the timeline has just withdrawn as of `tick` and `hash`, which are from before
  // that.
  void CommitWithdrawals(uint64_t tick, uint64_t hash);
  // Every change ends here. `describe` sets the kind of its entry, if there is a journal.
  void Commit(absl::FunctionRef<void(JournalEntry&)> describe);

  Timeline timeline;
  uint64_t epoch;
  uint64_t revision = 0;
  RequestLog requests;
  Sources sources;
  bool keeps_journal = false;
  std::vector<JournalEntry> journal;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_STATE_MACHINE_SIMULATION_IMPL_H_
