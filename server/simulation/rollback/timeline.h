#ifndef TAUT_SERVER_SIMULATION_ROLLBACK_TIMELINE_H_
#define TAUT_SERVER_SIMULATION_ROLLBACK_TIMELINE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/simulation/admission/admission.h"
#include "server/simulation/admission/work_guard.h"
#include "server/simulation/commands/world_state.h"
#include "server/simulation/rollback/history.h"
#include "server/simulation/rollback/input_buffer.h"

namespace taut::simulation {

// Rollback for a WorldState: it runs each tick's batches, and resimulates when one comes late.
//
// Only Schedule may be called between a late batch and Correct.
class Timeline {
 public:
  explicit Timeline(WorldState state) : state_(std::move(state)), input_buffer_(state_.tick()) {}

  // Runs an unstamped batch. If that succeeds and there is a history, AddToHistory must follow.
  absl::Status Run(const v1::Batch& batch, RequestScope& request, IdList& created);
  void AddToHistory(BatchPtr batch);
  // Takes a stamped batch. Errors name "tick".
  absl::Status Schedule(BatchPtr batch, bool has_commands);

  // Resimulates from the earliest late batch. A correction must be due. If it is stopped, it runs
  // again without the late batches.
  void Correct();
  // Returns the batches that it discards. Errors name "tick".
  absl::StatusOr<std::vector<BatchPtr>> Rewind(uint64_t tick, bool keep_stamped);
  void SetHistory(uint32_t ticks);

  // Both overwrite `report` with all that neither has reported yet. If `guard` stops the tick, its
  // stamped batches wait again, and `report` means nothing.
  absl::Status Step(Report& report, WorkGuard* guard);
  void Flush(Report& report);
  SavedState Save();
  // A stamped batch that a limit refuses as it first runs is replaced by an empty one, as if its
  // sender had withdrawn it. These are the replacements, from the latest Step or Correct.
  std::vector<BatchPtr> TakeWithdrawals() { return std::exchange(withdrawals_, {}); }

  // Rebuilds a saved history by running it up to `now`. The timeline must be new, with its state at
  // the first of `checkpoints` and its input buffer filled. After an error it is unusable.
  absl::Status Resimulate(std::span<const uint64_t> checkpoints, uint32_t length,
                          uint64_t oldest_tick, uint64_t now,
                          const std::optional<Admission>& limits, const Interrupt& interrupt);

  WorldState& state() { return state_; }
  const WorldState& state() const { return state_; }
  InputBuffer& input_buffer() { return input_buffer_; }
  std::optional<Admission>& admission() { return admission_; }
  const History* history() const { return history_ ? &*history_ : nullptr; }
  bool is_correction_due() const { return earliest_late_.has_value(); }
  uint64_t oldest_tick() const { return history_ ? history_->oldest_tick() : state_.tick(); }

 private:
  absl::Status CheckInWindow(uint64_t tick) const;
  absl::Status CheckDepth(uint64_t from, uint64_t to) const;
  Admission::Result RunOne(const BatchPtr& buffered, RequestScope& request, size_t wasted);
  size_t RunBuffered(std::span<const BatchPtr> batches, std::vector<DroppedBatch>& drops);
  size_t RunBatches(bool with_unstamped, std::vector<DroppedBatch>& drops);
  size_t RunTick(Report& report, bool with_unstamped);
  void AddRefusals(Report& report);
  absl::Status Attempt(WorkGuard* guard, size_t redo_work, absl::FunctionRef<void()> job);
  void ResimulateTick(Report& report);
  void ResimulatePresent(Report& report);
  void RollBack(const History& history, uint64_t tick);
  Report ResimulateFrom(History& history, uint64_t from, uint64_t now);
  void DropLateBatches(const absl::Status& why);
  void Record(const Report& report, size_t bytes);
  void TrimHistory();
  void DeferReport(Report report);
  void DeferEdits();
  void PrependDeferred(Report& report);

  WorldState state_;
  InputBuffer input_buffer_;
  std::optional<History> history_;
  std::optional<uint64_t> earliest_late_;
  std::optional<Report> deferred_report_;  // to be merged into the next report
  Interrupt interrupt_;                    // during Resimulate

  std::optional<Admission> admission_;
  // The late batches that have not run yet, each with the one that it replaced, or null.
  absl::flat_hash_map<BatchPtr, BatchPtr> late_;
  Admission::PresentCounts present_;  // during Correct
  std::vector<BatchPtr> withdrawals_;
  std::vector<DroppedBatch> refusals_;  // by limits; not in the history, as a replay has none
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ROLLBACK_TIMELINE_H_
