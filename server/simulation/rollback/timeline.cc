#include "server/simulation/rollback/timeline.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "taut/assert.h"

namespace taut::simulation {
namespace {

// The scratch world is freed after so long without use.
constexpr uint64_t kTicksToKeepScratch = 256;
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
  if (history_) history_->AddBytes(History::kBytesPerPrefabObject * (request.prefab_work - work));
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

// Late input that equals its guess changes nothing, unless the guess was dropped under its own
// request id.
bool Timeline::ReplaceEqual(const BatchPtr& batch, const BatchPtr& guess) {
  if (late_.contains(guess) || !HaveSameCommands(*batch, *guess) ||
      history_->MayHaveDropped(*guess))
    return false;
  history_->ResizeInput(batch->tick, guess->size(), batch->size());
  input_buffer_.Add(batch);
  return true;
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
    if (replaced != nullptr && ReplaceEqual(batch, replaced)) return absl::OkStatus();
    TAUT_RETURN_IF_ERROR(CheckDepth(batch->tick, state_.tick()));
    if (auto earlier = late_.extract(replaced)) replaced = std::move(earlier.mapped());
    late_[batch] = std::move(replaced);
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
  const v1::Batch batch = buffered->Parse();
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
    bytes += buffered->size() + History::kBytesPerPrefabObject * (request.prefab_work - work);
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

// For what happens for the first time.
void Timeline::RecordNew(Report& report, size_t bytes) {
  event_ids_.Assign(report.events);
  Record(report, bytes);
  if (!history_) Confirm(report.events);
}

void Timeline::Confirm(std::vector<Event> events) {
  if (confirmed_.empty()) return confirmed_.swap(events);
  confirmed_.insert(confirmed_.end(), events.begin(), events.end());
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
  RecordNew(report, bytes);
  if (history_ && History::IsCheckpointDue(state_.tick())) history_->AddCheckpoint(state_);
  input_buffer_.MoveTo(state_.tick());
  AddRefusals(report);
  TrimHistory();
  PrependDeferred(report);
  return absl::OkStatus();
}

void Timeline::Flush(Report& report) {
  TAUT_ASSERT(!is_correction_due());
  state_.Flush(report);
  RecordNew(report, 0);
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
  if (history_) Confirm(history_->TakeConfirmed());
  input_buffer_.ForgetBefore(history_ ? history_->first_tick() : state_.tick());
  event_ids_.ForgetBefore(oldest_tick());
  if (!history_ || state_.tick() - scratch_used_ > kTicksToKeepScratch) scratch_.reset();
}

void Timeline::SetHistory(uint32_t ticks) {
  TAUT_ASSERT(!is_correction_due());
  if (ticks == 0) {
    if (history_) {
      Confirm(history_->TakeConfirmed());
      for (const Event* event : history_->EventsSince(oldest_tick())) confirmed_.push_back(*event);
    }
    history_.reset();
    event_ids_ = EventIds(event_ids_.last());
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
void Timeline::RollBack(History& history, uint64_t tick) {
  history.Restore(history.NearestCheckpoint(tick), state_);
  Report unchanged;
  while (state_.tick() < tick) RunTick(unchanged, /*with_unstamped=*/true);
  TAUT_ASSERT(state_.tick() == tick);
}

WorldState& Timeline::Scratch() {
  if (!scratch_) scratch_ = state_.NewAlike();
  scratch_used_ = state_.tick();
  return *scratch_;
}

SavedState Timeline::CheckpointAt(uint64_t tick) {
  const SavedState* found = history_->FindCheckpoint(tick);
  return found != nullptr ? *found : history_->Restore(tick, Scratch());
}

const WorldState& Timeline::StateAt(uint64_t tick) {
  TAUT_ASSERT(!is_correction_due() && history_->first_tick() <= tick && tick <= state_.tick());
  std::swap(state_, Scratch());
  RollBack(*history_, tick);
  std::swap(state_, *scratch_);
  return *scratch_;
}

std::vector<Event> Timeline::StandingEvents() {
  std::vector<Event> events;
  for (const Event* event : history_->EventsSince(oldest_tick())) events.push_back(*event);
  std::ranges::stable_sort(events, {}, EventIds::KeyOf);
  return events;
}

void Timeline::RestoreEventIds(uint64_t last, std::span<const Event> standing,
                               std::span<const Event> retracted) {
  event_ids_ = EventIds(last);
  if (!history_) return;
  event_ids_.Retract(standing);
  event_ids_.Assign(history_->EventsSince(oldest_tick()));
  event_ids_ = EventIds(event_ids_.last());
  event_ids_.Retract(retracted);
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
  event_ids_.Retract(old.events);
  event_ids_.Assign(std::span<Event* const>());  // which keeps it within its limit
  DeferReport(state_.ReportOf(state_.Compare(before), {.tick = tick,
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
  history.TakeConfirmed();  // the world that was saved has reported them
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
  report.confirmed_events = std::exchange(confirmed_, {});
  if (!deferred_report_) return;
  Merge(*deferred_report_, report);
  report = *std::move(deferred_report_);
  deferred_report_.reset();
}

}  // namespace taut::simulation
