#ifndef TAUT_SERVER_SIMULATION_COMMANDS_WORLD_STATE_H_
#define TAUT_SERVER_SIMULATION_COMMANDS_WORLD_STATE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "server/simulation/changes/report.h"
#include "server/simulation/commands/commands.h"
#include "server/simulation/commands/group_edits.h"
#include "server/simulation/commands/undo_log.h"
#include "server/simulation/prefabs/prefabs.h"
#include "taut/embed/metering.h"
#include "taut/embed/reach.h"
#include "taut/v1/batch.pb.h"

namespace taut::simulation {

inline uint64_t HashOf(const World& world, const Prefabs& prefabs) {
  return world.hash() + prefabs.hash();
}

// The solver's world and its prefabs: the state that batches and ticks act on, with no history.
class WorldState {
 public:
  WorldState(World world, Prefabs prefabs)
      : world_(std::move(world)), prefabs_(std::move(prefabs)) {}

  // Runs all of the commands or none. Errors name the field within the batch. `final_check` runs
  // after the last command, and its error undoes them all.
  absl::Status Run(const v1::Batch& batch, RequestScope& request, IdList& created,
                   const Interrupt& final_check = nullptr);
  // Both overwrite `report`.
  void Step(Report& report);
  void Flush(Report& report);
  void SkipIds(const NextIds& ids);

  // Runs `job`, which may call the other methods, as RunMetered does. If `check` stops it, the
  // state is as it was before. `undo_work` is what that would cost.
  using Check = absl::FunctionRef<absl::Status(const Progress& progress, size_t undo_work)>;
  absl::Status Attempt(Check check, absl::FunctionRef<void()> job);

  // These four need every edit to have been reported.
  SavedState Save();
  void Restore(const SavedState& saved);
  Differences Compare(const SavedState& saved) { return world_.Compare(*saved.world); }
  Differences Apply(const PatchPtr& patch);
  // The report that brings a reader over these differences. It fills in `correction.bodies`.
  Report ReportOf(Differences differences, Correction correction) const;

  // An empty one, with the same SIMD level and clock.
  WorldState NewAlike() const;
  // See taut::StopBodies and ResumeBodies. Afterwards it is of use only for the selected bodies.
  std::shared_ptr<const StoppedBodies> StopBodies();
  void ResumeBodies(const StoppedBodies& stopped, const Selection& selection);

  uint64_t tick() const { return world_.tick(); }
  uint64_t hash() const { return HashOf(world_, prefabs_); }
  uint64_t edits() const { return edits_; }
  // Of the latest tick, if it was metered.
  size_t tick_work() const { return tick_work_; }
  void SetClock(World::Clock seconds_now) { world_.SetClock(clock_ = seconds_now); }
  const World& world() const { return world_; }
  const Prefabs& prefabs() const { return prefabs_; }

 private:
  void FinishReport(Report& report);

  World world_;
  Prefabs prefabs_;
  GroupEdits group_edits_;  // that are not reported yet
  uint64_t edits_ = 0;
  size_t tick_work_ = 0;
  World::Clock clock_ = nullptr;
  std::shared_ptr<UndoLog> undo_log_;  // null until an attempt needs one
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_COMMANDS_WORLD_STATE_H_
