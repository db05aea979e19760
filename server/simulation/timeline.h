#ifndef TAUT_SERVER_SIMULATION_TIMELINE_H_
#define TAUT_SERVER_SIMULATION_TIMELINE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/simulation/admission.h"
#include "server/simulation/agenda.h"
#include "server/simulation/history.h"
#include "server/simulation/stage.h"

namespace taut::simulation {

// A stage with its past and its future: it runs each tick's batches, and goes back when it must.
//
// Only Schedule may be called between a late batch and Correct.
class Timeline {
 public:
  // Sees the world between the batches and the step of each tick, and may stop the work.
  using Inspect = std::function<absl::Status(const World&)>;

  explicit Timeline(Stage stage) : stage_(std::move(stage)), agenda_(stage_.tick()) {}

  // Runs an unstamped batch. If that succeeds and there is a history, Remember must follow.
  absl::Status Run(const v1::Batch& batch, RequestScope& request, IdList& created);
  void Remember(KeptPtr batch);
  // Takes a stamped batch. Errors name "tick".
  absl::Status Schedule(KeptPtr batch, bool has_commands);

  // Simulates again from the earliest late batch. False if there was none.
  bool Correct();
  // Returns the batches that it discards. Errors name "tick".
  absl::StatusOr<std::vector<KeptPtr>> Rewind(uint64_t tick, bool keep_stamped);
  void SetHistory(uint32_t ticks);

  // Both overwrite `report` with all that neither has reported yet.
  void Step(Report& report);
  void Flush(Report& report);
  Moment Save();
  // A stamped batch that a limit refuses as it first runs is replaced by an empty one, as if its
  // sender had withdrawn it. These are the empty ones, from the latest Step or Correct.
  std::vector<KeptPtr> TakeWithdrawals() { return std::exchange(withdrawals_, {}); }

  // For a new timeline, whose stage is at the first of `checkpoints` and whose agenda is filled:
  // lives through a saved history, up to `now`. After an error it is of no use.
  absl::Status Relive(std::span<const uint64_t> checkpoints, uint32_t length, uint64_t oldest_tick,
                      uint64_t now, const Inspect& inspect, const Interrupt& interrupt);

  Stage& stage() { return stage_; }
  const Stage& stage() const { return stage_; }
  Agenda& agenda() { return agenda_; }
  std::optional<Admission>& admission() { return admission_; }
  const History* history() const { return history_ ? &*history_ : nullptr; }
  bool is_correction_due() const { return earliest_late_.has_value(); }
  uint64_t oldest_tick() const { return history_ ? history_->oldest_tick() : stage_.tick(); }

 private:
  absl::Status CheckInWindow(uint64_t tick) const;
  absl::Status CheckDepth(uint64_t from, uint64_t to) const;
  Admission::Outcome RunOne(const KeptPtr& kept, RequestScope& request, size_t wasted);
  size_t RunKept(std::span<const KeptPtr> batches, std::vector<DroppedBatch>& drops);
  size_t RunBatches(bool with_unstamped, std::vector<DroppedBatch>& drops);
  size_t RunTick(Report& report, bool with_unstamped);
  void AddRefusals(Report& report);
  void ReliveTick(Report& report);
  void RelivePresent(Report& report);
  History::Outcome GoBack(History& history, uint64_t tick);
  void Note(const Report& report, size_t bytes);
  void Tidy();
  void SetAside(Report report);
  void SetEditsAside();
  void AddUnreported(Report& report);

  Stage stage_;
  Agenda agenda_;
  std::optional<History> history_;
  std::optional<uint64_t> earliest_late_;
  std::optional<Report> unreported_;  // from before the stage's own next report
  Interrupt interrupt_;               // during Relive

  std::optional<Admission> admission_;
  absl::flat_hash_set<KeptPtr> late_;  // that have not run yet
  Admission::Hindsight hindsight_;     // during Correct
  std::vector<KeptPtr> withdrawals_;
  std::vector<DroppedBatch> refusals_;  // which no history keeps, since a replay has none
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_TIMELINE_H_
