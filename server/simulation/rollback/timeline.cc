#include "server/simulation/rollback/timeline.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "taut/assert.h"

namespace taut::simulation {
namespace {

// A short command may spawn or delete many objects, and the history holds a record of each.
constexpr size_t kBytesPerPrefabObject = 256;
// The most work in one tick on batches that run and are then refused: about a tenth of a second.
constexpr size_t kMaxWastedWork = 1 << 21;

}  // namespace

absl::Status Timeline::Run(const v1::Batch& batch, RequestScope& request, IdList& created) {
  TAUT_ASSERT(!is_correction_due());
  const size_t work = request.prefab_work;
  // Any other command is short, and a batch can stop after it.
  std::optional<WorkGuard> guard;
  if (admission_ && std::ranges::any_of(batch.commands(), &v1::Command::has_project_group))
    guard.emplace(*admission_, "or more units of work in a batch", request.interrupt);
  absl::Status status;
  TAUT_RETURN_IF_ERROR(Within("commands", Attempt(guard ? &*guard : nullptr, 0, [&] {
                                status =
                                    admission_
                                        ? admission_->Run(state_, batch, request, created).status
                                        : state_.Run(batch, request, created);
                              })));
  TAUT_RETURN_IF_ERROR(status);
  if (history_) history_->AddBytes(kBytesPerPrefabObject * (request.prefab_work - work));
  return absl::OkStatus();
}

// `redo_work` is what must run after a stop, besides undoing it.
absl::Status Timeline::Attempt(WorkGuard* guard, size_t redo_work, absl::FunctionRef<void()> job) {
  if (guard == nullptr) {
    job();
    return absl::OkStatus();
  }
  const auto check = [&](const Progress& progress, size_t undo_work) {
    return guard->Check(progress, undo_work + redo_work);
  };
  return state_.Attempt(check, job);
}

void Timeline::AddToHistory(BatchPtr batch) {
  TAUT_ASSERT(!batch->stamped() && batch->tick == state_.tick());
  if (!history_) return;
  history_->AddBytes(batch->size());
  input_buffer_.Add(std::move(batch));
  TrimHistory();
}

absl::Status Timeline::CheckInWindow(uint64_t tick) const {
  if (tick >= oldest_tick()) return absl::OkStatus();
  return FieldError("tick",
                    history_ ? absl::StrCat("is ", tick, ", but the world's history covers ticks ",
                                            oldest_tick(), " to ", state_.tick())
                             : absl::StrCat("is ", tick, ", but the world is at ", state_.tick(),
                                            " and keeps no history; set history_ticks"),
                    absl::StatusCode::kOutOfRange);
}

absl::Status Timeline::CheckDepth(uint64_t from, uint64_t to) const {
  if (!admission_ || !history_) return absl::OkStatus();
  const size_t work = history_->WorkToResimulate(from, to) +
                      input_buffer_.CostBetween(from, to).Work(CountObjects(state_.world()));
  return CheckCount("tick", work, admission_->limits().max_work,
                    "units of work to go back that far", "max-work");
}

absl::Status Timeline::Schedule(BatchPtr batch, bool has_commands) {
  TAUT_ASSERT(batch->stamped());
  TAUT_RETURN_IF_ERROR(CheckInWindow(batch->tick));
  TAUT_RETURN_IF_ERROR(input_buffer_.CheckRoom(*batch));
  if (admission_) {
    TAUT_RETURN_IF_ERROR(
        input_buffer_.CheckLimits(*batch, admission_->limits(), CountObjects(state_.world())));
  }
  if (batch->tick < state_.tick()) {
    // An idle player's empty input changes nothing, and is not worth keeping.
    BatchPtr replaced = input_buffer_.FindSameStamp(*batch);
    if (!has_commands && replaced == nullptr) return absl::OkStatus();
    TAUT_RETURN_IF_ERROR(CheckDepth(batch->tick, state_.tick()));
    if (auto earlier = late_.extract(replaced)) replaced = std::move(earlier.mapped());
    if (admission_) late_[batch] = std::move(replaced);
    earliest_late_ = std::min(earliest_late_.value_or(batch->tick), batch->tick);
  }
  input_buffer_.Add(std::move(batch));
  return absl::OkStatus();
}

// Admission control applies to a stamped batch when it runs in the present, or runs late for the
// first time.
Admission::Result Timeline::RunOne(const BatchPtr& buffered, RequestScope& request, size_t wasted) {
  const bool late = late_.contains(buffered);
  const bool limited = admission_ && buffered->stamped() && buffered->cost.growing > 0 &&
                       (late || buffered->tick >= input_buffer_.now());
  if (limited && wasted > kMaxWastedWork) {
    return {CheckCount("commands", wasted, kMaxWastedWork,
                       "units of work on batches of this tick that were refused"),
            /*refused=*/true};
  }
  v1::Batch batch;
  const bool parsed = batch.ParseFromString(buffered->encoded);
  TAUT_ASSERT(parsed);
  request.uploads = buffered->uploads;
  IdList created;
  if (!limited) return {state_.Run(batch, request, created)};
  return admission_->Run(state_, batch, request, created, late ? &present_ : nullptr);
}

// Returns the bytes that the history counts for them.
size_t Timeline::RunBuffered(std::span<const BatchPtr> batches, std::vector<DroppedBatch>& drops) {
  size_t bytes = 0, wasted = 0;
  // A tick's stamped batches share the limits of one request.
  RequestScope request{.interrupt = interrupt_};
  for (const BatchPtr& buffered : batches) {
    if (!buffered->stamped()) request.prefab_work = 0;
    const size_t work = request.prefab_work;
    Admission::Result result = RunOne(buffered, request, wasted);
    if (!result.status.ok()) {
      (result.refused ? refusals_ : drops)
          .push_back({buffered->tick, buffered->source, buffered->sequence, buffered->request_id,
                      std::move(result.status)});
    }
    if (result.refused) {
      // The result must equal that of a replay, which runs only the empty batch. Add replaces
      // `buffered` with it.
      wasted += result.wasted;
      request.prefab_work = work;
      input_buffer_.Add(withdrawals_.emplace_back(WithdrawalOf(*buffered)));
    }
    if (const auto& next_ids = buffered->next_ids) state_.SkipIds(*next_ids);
    bytes += buffered->size() + kBytesPerPrefabObject * (request.prefab_work - work);
  }
  return bytes;
}

size_t Timeline::RunBatches(bool with_unstamped, std::vector<DroppedBatch>& drops) {
  const InputBuffer::TickInputs& inputs = input_buffer_.At(state_.tick());
  const size_t bytes = with_unstamped ? RunBuffered(inputs.unstamped, drops) : 0;
  return bytes + RunBuffered(inputs.stamped, drops);
}

size_t Timeline::RunTick(Report& report, bool with_unstamped) {
  std::vector<DroppedBatch> drops;
  const size_t bytes = RunBatches(with_unstamped, drops);
  state_.Step(report);
  report.dropped_batches = std::move(drops);
  return bytes;
}

void Timeline::AddRefusals(Report& report) {
  std::ranges::move(refusals_, std::back_inserter(report.dropped_batches));
  refusals_.clear();
}

void Timeline::Record(const Report& report, size_t bytes) {
  if (!history_) return;
  history_->AddBytes(bytes);
  history_->Record(state_, report);
}

void Timeline::ResimulateTick(Report& report) {
  Record(report, RunTick(report, /*with_unstamped=*/true));
}

// The batches that have run since the latest tick.
void Timeline::ResimulatePresent(Report& report) {
  std::vector<DroppedBatch> drops;
  const size_t bytes = RunBuffered(input_buffer_.At(state_.tick()).unstamped, drops);
  state_.Flush(report);
  report.dropped_batches = std::move(drops);
  Record(report, bytes);
}

absl::Status Timeline::Step(Report& report, WorkGuard* guard) {
  TAUT_ASSERT(!is_correction_due());
  TAUT_ASSERT(input_buffer_.now() == state_.tick());
  TAUT_ASSERT(withdrawals_.empty() && late_.empty());
  size_t bytes = 0;
  TAUT_RETURN_IF_ERROR(
      Attempt(guard, 0, [&] { bytes = RunTick(report, /*with_unstamped=*/false); }));
  Record(report, bytes);
  if (history_ && History::IsCheckpointDue(state_.tick())) history_->AddCheckpoint(state_);
  input_buffer_.MoveTo(state_.tick());
  AddRefusals(report);
  PrependDeferred(report);
  TrimHistory();
  return absl::OkStatus();
}

void Timeline::Flush(Report& report) {
  TAUT_ASSERT(!is_correction_due());
  state_.Flush(report);
  Record(report, 0);
  PrependDeferred(report);
}

SavedState Timeline::Save() {
  DeferEdits();
  return state_.Save();
}

void Timeline::TrimHistory() {
  if (history_ && !history_->Trim()) {
    const uint32_t length = history_->length();
    SetHistory(0);
    SetHistory(length);
  }
  input_buffer_.ForgetBefore(history_ ? history_->first_tick() : state_.tick());
}

void Timeline::SetHistory(uint32_t ticks) {
  TAUT_ASSERT(!is_correction_due());
  if (ticks == 0) {
    history_.reset();
    input_buffer_.Rewind(state_.tick(), /*keep_stamped=*/true);
  } else if (history_) {
    history_->SetLength(ticks);
  } else {
    DeferEdits();
    history_.emplace(ticks, state_);
  }
  TrimHistory();
}

// Returns the state to the end of `tick`, to which the history has been rewound.
void Timeline::RollBack(const History& history, uint64_t tick) {
  state_.Restore(history.checkpoints().rbegin()->second);
  Report unchanged;
  while (state_.tick() < tick) RunTick(unchanged, /*with_unstamped=*/true);
  TAUT_ASSERT(state_.tick() == tick);
}

// Returns only the events and the dropped batches.
Report Timeline::ResimulateFrom(History& history, uint64_t from, uint64_t now) {
  RollBack(history, from);
  Report each, all;
  const auto collect = [&] {
    std::ranges::move(each.events, std::back_inserter(all.events));
    std::ranges::move(each.dropped_batches, std::back_inserter(all.dropped_batches));
  };
  while (state_.tick() < now) {
    ResimulateTick(each);
    collect();
    if (History::IsCheckpointDue(state_.tick())) history.AddCheckpoint(state_);
    history.ThinCheckpoints(now);
  }
  ResimulatePresent(each);
  collect();
  return all;
}

// Puts the inputs back as they were. Those ticks have run once within the limits.
void Timeline::DropLateBatches(const absl::Status& why) {
  for (const BatchPtr& batch : input_buffer_.List(/*waiting_only=*/false)) {
    if (!late_.contains(batch)) continue;  // or else it was refused by itself
    refusals_.push_back(
        {batch->tick, batch->source, batch->sequence, batch->request_id, Within("commands", why)});
  }
  for (const auto& [late, replaced] : std::exchange(late_, {})) {
    input_buffer_.Add(
        withdrawals_.emplace_back(replaced ? ReinstatementOf(*replaced) : WithdrawalOf(*late)));
  }
}

void Timeline::Correct() {
  TAUT_ASSERT(is_correction_due() && history_);
  History& history = *history_;
  const uint64_t from = *earliest_late_, now = state_.tick();
  earliest_late_.reset();
  const SavedState before = Save();
  const WorldCounts counts = state_.world().counts();
  present_ = {now, counts.bodies, counts.constraints};
  const size_t work = history.WorkToResimulate(from, now);
  History::TickRecord old = history.Rewind(from);

  std::optional<WorkGuard> guard;
  if (admission_) guard.emplace(*admission_, "or more units of work in a correction");
  Report all;
  const auto resimulate = [&] { all = ResimulateFrom(history, from, now); };
  if (const absl::Status stop = Attempt(guard ? &*guard : nullptr, work, resimulate); !stop.ok()) {
    DropLateBatches(stop);
    history.Rewind(from);
    resimulate();
  }
  late_.clear();

  RemoveCommon(old.events, all.events);
  RemoveCommon(old.drops, all.dropped_batches);
  Report report = state_.ChangesSince(before, {.tick = from,
                                               .retracted_events = std::move(old.events),
                                               .retracted_drops = std::move(old.drops)});
  report.events = std::move(all.events);
  report.dropped_batches = std::move(all.dropped_batches);
  AddRefusals(report);
  DeferReport(std::move(report));
  TrimHistory();
}

absl::StatusOr<std::vector<BatchPtr>> Timeline::Rewind(uint64_t tick, bool keep_stamped) {
  TAUT_ASSERT(!is_correction_due());
  if (!history_) {
    return FieldError("tick", "the world keeps no history; set history_ticks",
                      absl::StatusCode::kFailedPrecondition);
  }
  History& history = *history_;
  TAUT_RETURN_IF_ERROR(CheckInWindow(tick));
  if (tick > state_.tick()) {
    return FieldError("tick",
                      absl::StrCat("is ", tick, ", but the world is only at ", state_.tick()),
                      absl::StatusCode::kOutOfRange);
  }
  TAUT_RETURN_IF_ERROR(CheckDepth(tick, tick));
  const SavedState before = Save();
  History::TickRecord old = history.Rewind(tick);
  RollBack(history, tick);
  DeferReport(state_.ChangesSince(before, {.tick = tick,
                                           .rewound = true,
                                           .retracted_events = std::move(old.events),
                                           .retracted_drops = std::move(old.drops)}));
  return input_buffer_.Rewind(tick, keep_stamped);
}

absl::Status Timeline::Resimulate(std::span<const uint64_t> checkpoints, uint32_t length,
                                  uint64_t oldest_tick, uint64_t now,
                                  const std::optional<Admission>& limits,
                                  const Interrupt& interrupt) {
  History& history = history_.emplace(length, state_);
  interrupt_ = interrupt;
  Report each;
  while (state_.tick() < now) {
    std::vector<DroppedBatch> drops;
    const size_t bytes = RunBatches(/*with_unstamped=*/true, drops);
    TAUT_RETURN_IF_ERROR(Poll(interrupt));
    std::optional<WorkGuard> guard;
    if (limits) {
      TAUT_RETURN_IF_ERROR(Admission(*limits).CheckTick(state_.world()));
      guard.emplace(*limits, WorkGuard::kInATick, interrupt);
    }
    const auto check = [&](const Progress& progress) {
      return guard ? guard->Check(progress, 0) : Poll(interrupt);
    };
    TAUT_RETURN_IF_ERROR(RunMetered(check, [&] { state_.Step(each); }));
    each.dropped_batches = std::move(drops);
    Record(each, bytes);
    if (std::ranges::binary_search(checkpoints, state_.tick())) history.AddCheckpoint(state_);
  }
  ResimulatePresent(each);
  history.ForgetBefore(oldest_tick);
  input_buffer_.ForgetBefore(history.first_tick());
  return Poll(std::exchange(interrupt_, nullptr));
}

void Timeline::DeferReport(Report report) {
  PrependDeferred(report);
  deferred_report_ = std::move(report);
}

void Timeline::DeferEdits() {
  Report report;
  Flush(report);
  deferred_report_ = std::move(report);
}

void Timeline::PrependDeferred(Report& report) {
  if (!deferred_report_) return;
  Merge(*deferred_report_, report);
  report = *std::move(deferred_report_);
  deferred_report_.reset();
}

}  // namespace taut::simulation
