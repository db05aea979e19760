// How a Timeline takes in late batches: it runs what they reach, or else the whole world, and
// reports what has changed.
#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>

#include "server/base/errors.h"
#include "server/simulation/rollback/partial_correction.h"
#include "server/simulation/rollback/timeline.h"
#include "taut/assert.h"

namespace taut::simulation {
namespace {

constexpr const char* kInACorrection = "or more units of work in a correction";

}  // namespace

void Timeline::Correct() {
  TAUT_ASSERT(is_correction_due() && history_);
  const uint64_t from = *std::exchange(earliest_late_, std::nullopt);
  DeferEdits();
  const WorldCounts counts = state_.world().counts();
  present_ = {state_.tick(), counts.bodies, counts.constraints};
  const std::unique_ptr<PartialCorrection> part = LongestPart(from);
  if (part && part->end() == state_.tick()) {
    CorrectPart(from, *part);
  } else {
    CorrectWhole(from, part.get());
  }
  late_.clear();
  TrimHistory();
}

// The partial correction that gets to the present, or else to the latest checkpoint that one can.
// So the input that reaches everything need not go back to the earliest late batch. It changes
// nothing but the scratch world.
std::unique_ptr<PartialCorrection> Timeline::LongestPart(uint64_t from) {
  constexpr int kMaxEnds = 4;
  const bool thrifty = resimulation_ == Resimulation::kCheapest;
  if (resimulation_ == Resimulation::kWhole || (thrifty && !backoff_.MayTry())) return nullptr;
  std::unique_ptr<PartialCorrection> part;
  bool ran = false;
  const auto run = [&] {
    uint64_t end = state_.tick();
    for (int i = 0; i < kMaxEnds && end > from && !ran; ++i) {
      part = std::make_unique<PartialCorrection>(
          PartialCorrection::Context{*history_, input_buffer_, late_, Scratch(), admission_,
                                     present_},
          from, end, thrifty);
      ran = part->Run();
      end = history_->NearestCheckpoint(part->obstacle());
    }
  };
  if (admission_) {
    WorkGuard guard(*admission_, kInACorrection);
    const auto check = [&](const Progress& progress) { return guard.Check(progress, 0); };
    if (!RunMetered(check, run).ok()) {
      scratch_.reset();
      return nullptr;
    }
  } else {
    run();
  }
  backoff_.Note(ran);
  return ran ? std::move(part) : nullptr;
}

void Timeline::CorrectPart(uint64_t from, PartialCorrection& part) {
  ++corrections_.partial;
  corrections_.partial_bodies += part.patch_of_present()->selection.bodies.size();
  History::TickRecord old = history_->Amend(part.TakeAmendment(), part.reached());
  ReportCorrection(from, std::move(old), state_.Apply(part.patch_of_present()));
}

// The whole world runs from the end of `beginning`, if there is one.
void Timeline::CorrectWhole(uint64_t from, PartialCorrection* beginning) {
  History& history = *history_;
  const uint64_t now = state_.tick();
  const SavedState before = state_.Save();
  const size_t work = history.WorkToResimulate(from, now);
  const std::vector<uint64_t> checkpoints = history.checkpoint_ticks();
  uint64_t first = beginning != nullptr ? beginning->end() : from;
  History::TickRecord old = history.Rewind(first);
  if (beginning != nullptr) {
    old.Prepend(history.Amend(beginning->TakeAmendment(), beginning->reached()));
    present_ = beginning->present();
  }

  std::optional<WorkGuard> guard;
  if (admission_) guard.emplace(*admission_, kInACorrection);
  const auto resimulate = [&] { ResimulateFrom(history, first, now, checkpoints); };
  if (const absl::Status stop = Attempt(guard ? &*guard : nullptr, work, resimulate); !stop.ok()) {
    DropLateBatches(stop);
    history.Rewind(first);  // discards the run that was stopped
    first = from;
    History::TickRecord kept = history.Rewind(first);
    std::erase_if(kept.events, [](const Event& event) { return event.event_id == 0; });
    kept.drops.clear();  // the amendment's own
    old.Prepend(std::move(kept));
    resimulate();
  }
  ++corrections_.whole;
  corrections_.whole_ticks += now - history.NearestCheckpoint(first);
  latest_whole_ = now;
  ReportCorrection(from, std::move(old), state_.Compare(before));
}

// It makes the same checkpoints again, as a partial correction does.
void Timeline::ResimulateFrom(History& history, uint64_t from, uint64_t now,
                              std::span<const uint64_t> checkpoints) {
  const bool likely_again = resimulation_ != Resimulation::kWhole && latest_whole_ &&
                            now - *latest_whole_ < History::kRecentTicks;
  RollBack(history, from);
  Report each;
  while (state_.tick() < now) {
    ResimulateTick(each);
    if (std::ranges::binary_search(checkpoints, state_.tick())) {
      history.AddCheckpoint(state_);
    } else if (likely_again && History::IsExtraCheckpointDue(state_.tick(), now)) {
      history.AddExtraCheckpoint(state_);
    }
  }
  ResimulatePresent(each);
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

// `old` is what the history has lost. The events that it has gained have no ids yet.
void Timeline::ReportCorrection(uint64_t from, History::TickRecord old, Differences differences) {
  std::vector<Event*> gained = history_->EventsSince(from);
  std::erase_if(gained, [](const Event* event) { return event->event_id != 0; });
  event_ids_.Retract(old.events);
  event_ids_.Assign(gained);
  std::vector<Event> events;
  events.reserve(gained.size());
  for (const Event* event : gained) events.push_back(*event);
  std::vector<DroppedBatch> drops;
  for (uint64_t tick = from; tick <= state_.tick(); ++tick)
    std::ranges::copy(history_->RecordAt(tick).drops, std::back_inserter(drops));

  RemoveCommon(old.events, events);
  RemoveCommon(old.drops, drops);
  Report report =
      state_.ReportOf(std::move(differences), {.tick = from,
                                               .retracted_events = std::move(old.events),
                                               .retracted_drops = std::move(old.drops)});
  report.events = std::move(events);
  report.dropped_batches = std::move(drops);
  AddRefusals(report);
  DeferReport(std::move(report));
}

}  // namespace taut::simulation
