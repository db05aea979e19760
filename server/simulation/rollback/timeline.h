#ifndef TAUT_SERVER_SIMULATION_ROLLBACK_TIMELINE_H_
#define TAUT_SERVER_SIMULATION_ROLLBACK_TIMELINE_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/simulation/admission/admission.h"
#include "server/simulation/admission/work_guard.h"
#include "server/simulation/commands/world_state.h"
#include "server/simulation/rollback/event_ids.h"
#include "server/simulation/rollback/history.h"
#include "server/simulation/rollback/input_buffer.h"

namespace taut::simulation {

class PartialCorrection;

// How much a correction simulates again. The result is the same, so only tests and benchmarks ask.
enum class Resimulation : uint8_t { kCheapest, kWhole, kPartialIfPossible };

struct CorrectionCounts {
  uint64_t whole = 0, partial = 0;
  uint64_t partial_bodies = 0;  // that those reached, summed
  uint64_t whole_ticks = 0;     // that the whole world ran again
};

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

  // It needs a history with a checkpoint of that tick.
  SavedState CheckpointAt(uint64_t tick);
  // As a tick of the history left it. It is good until the next call that is not const.
  const WorldState& StateAt(uint64_t tick);
  // Whether going back to `from` and on to `to` is within the limit on work. Errors name "tick".
  absl::Status CheckDepth(uint64_t from, uint64_t to) const;

  // The events from oldest_tick() on, by EventIds::KeyOf.
  std::vector<Event> StandingEvents();
  const EventIds& event_ids() const { return event_ids_; }
  // After Resimulate, or instead of it, these give a loaded world the ids that it had.
  void RestoreEventIds(uint64_t last, std::span<const Event> standing,
                       std::span<const Event> retracted);

  void SetResimulation(Resimulation resimulation) { resimulation_ = resimulation; }
  const CorrectionCounts& corrections() const { return corrections_; }
  bool has_scratch() const { return scratch_.has_value(); }

  WorldState& state() { return state_; }
  const WorldState& state() const { return state_; }
  InputBuffer& input_buffer() { return input_buffer_; }
  std::optional<Admission>& admission() { return admission_; }
  const History* history() const { return history_ ? &*history_ : nullptr; }
  bool is_correction_due() const { return earliest_late_.has_value(); }
  uint64_t oldest_tick() const { return history_ ? history_->oldest_tick() : state_.tick(); }

 private:
  // Finding that input reaches everything takes time too, so after a run of such corrections only a
  // few of the next ones look.
  class Backoff {
   public:
    bool MayTry() {
      if (skips_ > 0) --skips_;
      return skips_ == 0;
    }
    void Note(bool succeeded) {
      constexpr uint32_t kFreeFailures = 24, kMaxSkips = 16;
      failures_ = succeeded ? 0 : std::min(failures_ + 1, kFreeFailures + kMaxSkips);
      skips_ = failures_ - std::min(failures_, kFreeFailures);
    }

   private:
    uint32_t failures_ = 0, skips_ = 0;
  };

  absl::Status CheckInWindow(uint64_t tick) const;
  Admission::Result RunOne(const BatchPtr& buffered, RequestScope& request, size_t wasted);
  size_t RunBuffered(std::span<const BatchPtr> batches, std::vector<DroppedBatch>& drops);
  size_t RunBatches(bool with_unstamped, std::vector<DroppedBatch>& drops);
  size_t RunTick(Report& report, bool with_unstamped);
  void AddRefusals(Report& report);
  absl::Status Attempt(WorkGuard* guard, size_t redo_work, absl::FunctionRef<void()> job);
  void ResimulateTick(Report& report);
  void ResimulatePresent(Report& report);
  bool ReplaceEqual(const BatchPtr& batch, const BatchPtr& guess);
  void RollBack(History& history, uint64_t tick);
  void ResimulateFrom(History& history, uint64_t from, uint64_t now,
                      std::span<const uint64_t> checkpoints);
  void DropLateBatches(const absl::Status& why);
  WorldState& Scratch();
  std::unique_ptr<PartialCorrection> LongestPart(uint64_t from);
  void CorrectPart(uint64_t from, PartialCorrection& part);
  void CorrectWhole(uint64_t from, PartialCorrection* beginning);
  void ReportCorrection(uint64_t from, History::TickRecord old, Differences differences);
  void Record(const Report& report, size_t bytes);
  void RecordNew(Report& report, size_t bytes);
  void Confirm(std::vector<Event> events);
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
  EventIds event_ids_;
  std::vector<Event> confirmed_;  // for the next report

  Resimulation resimulation_ = Resimulation::kCheapest;
  CorrectionCounts corrections_;
  std::optional<WorldState> scratch_;  // for partial corrections, and for reading checkpoints
  uint64_t scratch_used_ = 0;          // at this tick
  Backoff backoff_;
  std::optional<uint64_t> latest_whole_;  // the tick of the latest whole correction

  std::optional<Admission> admission_;
  LateBatches late_;
  Admission::PresentCounts present_;  // during Correct
  std::vector<BatchPtr> withdrawals_;
  std::vector<DroppedBatch> refusals_;  // by limits; not in the history, as a replay has none
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ROLLBACK_TIMELINE_H_
