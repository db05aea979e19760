#include "server/simulation/timeline.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "server/simulation/errors.h"

namespace taut::simulation {
namespace {

// A short command may spawn or delete many objects, and the history holds a record of each.
constexpr size_t kBytesPerPrefabObject = 256;
// On batches of one tick that ran and were then refused: about a tenth of a second.
constexpr size_t kMaxWastedWork = 1 << 21;

}  // namespace

absl::Status Timeline::Run(const v1::Batch& batch, RequestScope& request, IdList& created) {
  const size_t work = request.prefab_work;
  TAUT_TRY(admission_ ? admission_->Run(stage_, batch, request, created).status
                      : stage_.Run(batch, request, created));
  if (history_) history_->Charge(kBytesPerPrefabObject * (request.prefab_work - work));
  return absl::OkStatus();
}

void Timeline::Remember(KeptPtr batch) {
  if (!history_) return;
  history_->Charge(batch->size());
  agenda_.Add(std::move(batch));
  Tidy();
}

absl::Status Timeline::CheckInWindow(uint64_t tick) const {
  if (tick >= oldest_tick()) return absl::OkStatus();
  return Refuse("tick",
                history_ ? absl::StrCat("is ", tick, ", but the world's history covers ticks ",
                                        oldest_tick(), " to ", stage_.tick())
                         : absl::StrCat("is ", tick, ", but the world is at ", stage_.tick(),
                                        " and keeps no history; set history_ticks"),
                absl::StatusCode::kOutOfRange);
}

absl::Status Timeline::CheckDepth(uint64_t from, uint64_t to) const {
  if (!admission_ || !history_) return absl::OkStatus();
  const size_t work = history_->WorkToRelive(from, to) +
                      agenda_.EffortBetween(from, to).Work(CountObjects(stage_.world()));
  return CheckCount("tick", work, admission_->limits().max_work,
                    "units of work to go back that far", "max-work");
}

absl::Status Timeline::Schedule(KeptPtr batch, bool has_commands) {
  TAUT_TRY(CheckInWindow(batch->tick));
  TAUT_TRY(agenda_.CheckRoom(*batch));
  if (admission_) {
    TAUT_TRY(agenda_.CheckLimits(*batch, admission_->limits(), CountObjects(stage_.world())));
  }
  if (batch->tick < stage_.tick()) {
    // An idle player's empty input changes nothing, and is not worth keeping.
    if (!has_commands && agenda_.FindTwin(*batch) == nullptr) return absl::OkStatus();
    TAUT_TRY(CheckDepth(batch->tick, stage_.tick()));
    if (admission_) late_.insert(batch);
    earliest_late_ = std::min(earliest_late_.value_or(batch->tick), batch->tick);
  }
  agenda_.Add(std::move(batch));
  return absl::OkStatus();
}

// Limits judge a stamped batch when it runs in the present, or runs late for the first time.
Admission::Outcome Timeline::RunOne(const KeptPtr& kept, RequestScope& request, size_t wasted) {
  const bool late = late_.contains(kept);
  const bool judged = admission_ && kept->stamped() && kept->effort.growing > 0 &&
                      (late || kept->tick >= agenda_.now());
  if (judged && wasted > kMaxWastedWork) {
    return {CheckCount("commands", wasted, kMaxWastedWork,
                       "units of work on batches of this tick that were refused"),
            /*refused=*/true};
  }
  v1::Batch batch;
  batch.ParseFromString(kept->encoded);
  request.uploads = kept->uploads;
  IdList created;
  if (!judged) return {stage_.Run(batch, request, created)};
  return admission_->Run(stage_, batch, request, created, late ? &hindsight_ : nullptr);
}

// Returns the bytes that the history counts for them.
size_t Timeline::RunKept(std::span<const KeptPtr> batches, std::vector<DroppedBatch>& drops) {
  size_t bytes = 0, wasted = 0;
  // A tick's stamped batches share the limits of one request.
  RequestScope request{.interrupt = interrupt_};
  for (const KeptPtr& kept : batches) {
    if (!kept->stamped()) request.prefab_work = 0;
    const size_t work = request.prefab_work;
    Admission::Outcome outcome = RunOne(kept, request, wasted);
    if (!outcome.status.ok()) {
      (outcome.refused ? refusals_ : drops)
          .push_back({kept->tick, kept->source, kept->sequence, kept->request_id,
                      std::move(outcome.status)});
    }
    if (outcome.refused) {
      // All must be as it is in a replay, which runs the empty batch alone.
      wasted += outcome.wasted;
      request.prefab_work = work;
      agenda_.Add(withdrawals_.emplace_back(WithdrawalOf(*kept)));  // and `kept` is now that
    }
    if (const auto& next_ids = kept->next_ids) stage_.world().SkipIds(*next_ids);
    bytes += kept->size() + kBytesPerPrefabObject * (request.prefab_work - work);
  }
  return bytes;
}

size_t Timeline::RunBatches(bool with_unstamped, std::vector<DroppedBatch>& drops) {
  const Agenda::Entry& entry = agenda_.At(stage_.tick());
  const size_t bytes = with_unstamped ? RunKept(entry.unstamped, drops) : 0;
  return bytes + RunKept(entry.stamped, drops);
}

size_t Timeline::RunTick(Report& report, bool with_unstamped) {
  std::vector<DroppedBatch> drops;
  const size_t bytes = RunBatches(with_unstamped, drops);
  stage_.Step(report);
  report.dropped_batches = std::move(drops);
  return bytes;
}

void Timeline::AddRefusals(Report& report) {
  std::ranges::move(refusals_, std::back_inserter(report.dropped_batches));
  refusals_.clear();
}

void Timeline::Note(const Report& report, size_t bytes) {
  if (!history_) return;
  history_->Charge(bytes);
  history_->Note(stage_, report);
}

void Timeline::ReliveTick(Report& report) {
  Note(report, RunTick(report, /*with_unstamped=*/true));
}

// The batches that have run since the latest tick.
void Timeline::RelivePresent(Report& report) {
  std::vector<DroppedBatch> drops;
  const size_t bytes = RunKept(agenda_.At(stage_.tick()).unstamped, drops);
  stage_.Flush(report);
  report.dropped_batches = std::move(drops);
  Note(report, bytes);
}

void Timeline::Step(Report& report) {
  Note(report, RunTick(report, /*with_unstamped=*/false));
  if (history_ && History::IsCheckpointDue(stage_.tick())) history_->AddCheckpoint(stage_);
  agenda_.MoveTo(stage_.tick());
  AddRefusals(report);
  AddUnreported(report);
  Tidy();
}

void Timeline::Flush(Report& report) {
  stage_.Flush(report);
  Note(report, 0);
  AddUnreported(report);
}

Moment Timeline::Save() {
  SetEditsAside();
  return stage_.Save();
}

void Timeline::Tidy() {
  if (history_ && !history_->Trim()) {
    const uint32_t length = history_->length();
    SetHistory(0);
    SetHistory(length);
  }
  agenda_.ForgetBefore(history_ ? history_->first_tick() : stage_.tick());
}

void Timeline::SetHistory(uint32_t ticks) {
  if (ticks == 0) {
    history_.reset();
    agenda_.Rewind(stage_.tick(), /*keep_stamped=*/true);
  } else if (history_) {
    history_->SetLength(ticks);
  } else {
    SetEditsAside();
    history_.emplace(ticks, stage_);
  }
  Tidy();
}

// Leaves the stage as `tick` left it, and returns what has been reported since.
History::Outcome Timeline::GoBack(History& history, uint64_t tick) {
  History::Outcome forgotten = history.Rewind(tick);
  stage_.Restore(history.checkpoints().rbegin()->second);
  Report unchanged;
  while (stage_.tick() < tick) RunTick(unchanged, /*with_unstamped=*/true);
  return forgotten;
}

bool Timeline::Correct() {
  if (!earliest_late_ || !history_) return false;
  History& history = *history_;
  const uint64_t from = *earliest_late_, now = stage_.tick();
  earliest_late_.reset();
  const Moment before = Save();
  const WorldCounts counts = stage_.world().counts();
  hindsight_ = {now, counts.bodies, counts.constraints};
  History::Outcome old = GoBack(history, from);

  Report each, all;
  const auto collect = [&] {
    std::ranges::move(each.events, std::back_inserter(all.events));
    std::ranges::move(each.dropped_batches, std::back_inserter(all.dropped_batches));
  };
  while (stage_.tick() < now) {
    ReliveTick(each);
    collect();
    if (History::IsCheckpointDue(stage_.tick())) history.AddCheckpoint(stage_);
    history.Thin(now);
  }
  RelivePresent(each);
  collect();
  late_.clear();

  CancelOut(old.events, all.events);
  CancelOut(old.drops, all.dropped_batches);
  Report report = stage_.ChangesSince(before, {.tick = from,
                                               .retracted_events = std::move(old.events),
                                               .retracted_drops = std::move(old.drops)});
  report.events = std::move(all.events);
  report.dropped_batches = std::move(all.dropped_batches);
  AddRefusals(report);
  SetAside(std::move(report));
  Tidy();
  return true;
}

absl::StatusOr<std::vector<KeptPtr>> Timeline::Rewind(uint64_t tick, bool keep_stamped) {
  if (!history_) {
    return Refuse("tick", "the world keeps no history; set history_ticks",
                  absl::StatusCode::kFailedPrecondition);
  }
  History& history = *history_;
  TAUT_TRY(CheckInWindow(tick));
  if (tick > stage_.tick()) {
    return Refuse("tick", absl::StrCat("is ", tick, ", but the world is only at ", stage_.tick()),
                  absl::StatusCode::kOutOfRange);
  }
  TAUT_TRY(CheckDepth(tick, tick));
  const Moment before = Save();
  History::Outcome old = GoBack(history, tick);
  SetAside(stage_.ChangesSince(before, {.tick = tick,
                                        .rewound = true,
                                        .retracted_events = std::move(old.events),
                                        .retracted_drops = std::move(old.drops)}));
  return agenda_.Rewind(tick, keep_stamped);
}

absl::Status Timeline::Relive(std::span<const uint64_t> checkpoints, uint32_t length,
                              uint64_t oldest_tick, uint64_t now, const Inspect& inspect,
                              const Interrupt& interrupt) {
  History& history = history_.emplace(length, stage_);
  interrupt_ = interrupt;
  Report each;
  while (stage_.tick() < now) {
    std::vector<DroppedBatch> drops;
    const size_t bytes = RunBatches(/*with_unstamped=*/true, drops);
    TAUT_TRY(Poll(interrupt));
    if (inspect) TAUT_TRY(inspect(stage_.world()));
    stage_.Step(each);
    each.dropped_batches = std::move(drops);
    Note(each, bytes);
    if (std::ranges::binary_search(checkpoints, stage_.tick())) history.AddCheckpoint(stage_);
  }
  RelivePresent(each);
  history.ForgetBefore(oldest_tick);
  agenda_.ForgetBefore(history.first_tick());
  return Poll(std::exchange(interrupt_, nullptr));
}

void Timeline::SetAside(Report report) {
  AddUnreported(report);
  unreported_ = std::move(report);
}

void Timeline::SetEditsAside() {
  Report report;
  Flush(report);
  unreported_ = std::move(report);
}

void Timeline::AddUnreported(Report& report) {
  if (!unreported_) return;
  Merge(*unreported_, report);
  report = *std::move(unreported_);
  unreported_.reset();
}

}  // namespace taut::simulation
