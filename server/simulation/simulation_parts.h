#ifndef TAUT_SERVER_SIMULATION_SIMULATION_PARTS_H_
#define TAUT_SERVER_SIMULATION_SIMULATION_PARTS_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "server/simulation/request_log.h"
#include "server/simulation/simulation.h"
#include "server/simulation/sources.h"
#include "server/simulation/timeline.h"

namespace taut::simulation {

// A timeline, and the books that are kept of all that it is asked to do.
struct Simulation::Parts {
  Parts(Stage stage, uint64_t first_epoch) : timeline(std::move(stage)), epoch(first_epoch) {}

  absl::StatusOr<v1::BatchResult> ApplyOnce(const v1::Batch& batch, RequestScope& request);
  absl::StatusOr<v1::BatchResult> Take(const v1::Batch& batch, RequestScope& request);
  absl::Status Redo(const JournalEntry& given, Simulation& simulation, Report& report);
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

#endif  // TAUT_SERVER_SIMULATION_SIMULATION_PARTS_H_
