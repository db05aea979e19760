#include "server/simulation/rollback/history.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <tuple>

#include "server/simulation/admission/admission.h"
#include "taut/assert.h"

namespace taut::simulation {
namespace {

constexpr size_t kBytesPerPose = 64, kBytesPerEditedBody = 256;
constexpr size_t kBytesPerEvent = 160, kBytesPerDrop = 512;

template <typename Item>
void Append(const std::vector<Item>& items, std::vector<Item>& list) {
  list.insert(list.end(), items.begin(), items.end());
}

bool Covers(const Selection& a, const Selection& b) {
  return std::ranges::includes(a.bodies, b.bodies) && std::ranges::includes(a.groups, b.groups);
}

// Corrections in a row mostly reach the same bodies, which need be put in only once.
PatchPtr Combined(const std::vector<PatchPtr>& patches) {
  if (patches.size() == 1) return patches[0];
  std::vector<const Replacement*> replacements(patches.size());
  std::ranges::transform(patches, replacements.begin(),
                         [](const PatchPtr& patch) { return patch.get(); });
  return std::make_shared<const Patch>(Patch{Combine(replacements), patches.back()->prefabs});
}

// `events` follows the end of `tick`. Those of its edits come first, and then the next tick's by
// id.
void MergeEvents(uint64_t tick, const std::vector<Event>& added, std::vector<Event>& events) {
  const auto middle = events.insert(events.end(), added.begin(), added.end());
  std::ranges::inplace_merge(events, middle, {}, [tick](const Event& event) {
    return event.tick == tick ? std::tuple(0U, EventKind{}, 0U)
                              : std::tuple(event.id, event.kind, event.other_id);
  });
}

}  // namespace

History::History(uint32_t length, WorldState& state)
    : length_(length), oldest_tick_(state.tick()), records_(1), poses_(state.world()) {
  AddCheckpoint(state);
}

void History::TickRecord::Add(const WorldState& state, const Report& report, bool ticked) {
  Append(report.events, events);
  Append(report.dropped_batches, drops);
  if (!ticked) return activity.NoteEdits(report);
  activity.NoteTick(state.world(), report);
  work = std::max(WorkDone(state.world()), state.tick_work());
}

void History::TickRecord::Prepend(TickRecord earlier) {
  Append(std::exchange(events, std::move(earlier.events)), events);
  Append(std::exchange(drops, std::move(earlier.drops)), drops);
}

// Each body counts once, and only when its tick is over, so that the count does not depend on when
// flushes came.
size_t History::BytesAt(size_t index) const {
  const TickRecord& record = records_[index];
  if (index + 1 == records_.size()) return record.input_bytes;
  return record.input_bytes + kBytesPerPose * record.activity.solved.size() +
         kBytesPerEditedBody * record.activity.edited.size() +
         kBytesPerEvent * record.events.size() + kBytesPerDrop * record.drops.size();
}

void History::Record(const WorldState& state, const Report& report) {
  TAUT_ASSERT(state.tick() == now() || state.tick() == now() + 1);
  const bool ticked = state.tick() != now();
  poses_.Note(state.world(), report);
  records_.back().Add(state, report, ticked);
  if (!ticked) return;
  bytes_ -= records_.back().input_bytes;
  records_.emplace_back();
  bytes_ += BytesAt(records_.size() - 2);
}

void History::AddBytes(size_t bytes) {
  records_.back().input_bytes += bytes;
  bytes_ += bytes;
}

void History::ResizeInput(uint64_t tick, size_t old_bytes, size_t bytes) {
  records_[tick - first_tick()].input_bytes += bytes - old_bytes;
  bytes_ += bytes - old_bytes;
}

bool History::MayHaveDropped(const BufferedBatch& batch) const {
  return std::ranges::any_of(RecordAt(batch.tick).drops, [&](const DroppedBatch& drop) {
    return drop.sequence == batch.sequence && drop.source == batch.source;
  });
}

History::TickRecord History::Amend(Amendment amendment, const ReachedSet& reached) {
  constexpr size_t kMaxPatches = 16;
  TAUT_ASSERT(oldest_tick_ <= amendment.from &&
              amendment.from + amendment.records.size() == now() + 1);
  const Selection selection = reached.selection();
  TickRecord removed;
  uint64_t tick = amendment.from;
  for (TickRecord& again : amendment.records) {
    const size_t index = tick - first_tick();
    TickRecord& record = records_[index];
    bytes_ -= BytesAt(index);
    std::erase_if(record.events, [&](const Event& event) {
      if (!reached.Owns(event)) return false;
      removed.events.push_back(event);
      return true;
    });
    MergeEvents(tick++, again.events, record.events);
    Append(std::exchange(record.drops, std::move(again.drops)), removed.drops);
    const size_t solved = std::max<size_t>(record.activity.solved.size(), 1);
    record.activity.Replace(selection.bodies, again.activity);
    record.input_bytes = again.input_bytes;
    record.work = std::max<uint64_t>(uint64_t{record.work} * record.activity.solved.size() / solved,
                                     again.work);
    bytes_ += BytesAt(index);
  }
  poses_.Splice(selection.bodies, amendment.poses);
  for (auto& [at, patch] : amendment.patches) {
    std::vector<PatchPtr>& patches = CheckpointAt(*this, at).patches;
    std::erase_if(patches, [&](const PatchPtr& old) { return Covers(selection, old->selection); });
    patches.push_back(std::move(patch));
    if (patches.size() > kMaxPatches) patches = {Combined(patches)};
  }
  return removed;
}

uint64_t History::NearestCheckpoint(uint64_t tick) const {
  const auto after = extra_checkpoints_.upper_bound(tick);
  return std::max(CheckpointBefore(tick),
                  after == extra_checkpoints_.begin() ? 0 : std::prev(after)->first);
}

const SavedState& History::Restore(uint64_t tick, WorldState& state) {
  Checkpoint& checkpoint = CheckpointAt(*this, tick);
  state.Restore(checkpoint.state);
  if (checkpoint.patches.empty()) return checkpoint.state;
  state.Apply(Combined(checkpoint.patches));
  checkpoint = {state.Save()};
  return checkpoint.state;
}

std::shared_ptr<const StoppedBodies> History::RestoreStopped(uint64_t tick, WorldState& state) {
  const SavedState* found = FindCheckpoint(tick);
  if (found != nullptr && found->world == stopped_.source.lock()) {
    state.Restore(stopped_.state);
    return stopped_.bodies;
  }
  stopped_ = {};  // first, so that the new pages can take its memory
  const SavedState& checkpoint = Restore(tick, state);
  if (!CanIsolate(state.world())) return nullptr;
  std::shared_ptr<const StoppedBodies> bodies = state.StopBodies();
  stopped_ = {checkpoint.world, state.Save(), std::move(bodies)};
  return stopped_.bodies;
}

const SavedState* History::FindCheckpoint(uint64_t tick) const {
  const Checkpoint& checkpoint = CheckpointAt(*this, tick);
  return checkpoint.patches.empty() ? &checkpoint.state : nullptr;
}

std::vector<uint64_t> History::checkpoint_ticks() const {
  std::vector<uint64_t> ticks;
  ticks.reserve(checkpoints_.size());
  for (const auto& [tick, checkpoint] : checkpoints_) ticks.push_back(tick);
  return ticks;
}

std::vector<const TickActivity*> History::ActivitiesSince(uint64_t tick) const {
  std::vector<const TickActivity*> activities;
  for (; tick <= now(); ++tick) activities.push_back(&RecordAt(tick).activity);
  return activities;
}

std::vector<Event*> History::EventsSince(uint64_t tick) {
  std::vector<Event*> events;
  for (size_t index = tick - first_tick(); index < records_.size(); ++index) {
    for (Event& event : records_[index].events) events.push_back(&event);
  }
  return events;
}

size_t History::WorkToResimulate(uint64_t from, uint64_t to) const {
  TAUT_ASSERT(first_tick() <= from && from <= to && to <= now());
  size_t work = 0;
  for (uint64_t tick = CheckpointBefore(from); tick < to; ++tick) work += RecordAt(tick).work;
  return work;
}

// Going back costs its distance anyway, so a gap may be half of its age. That leaves about 9
// checkpoints for a second, and fewer than 20 for the longest history.
void History::ThinCheckpoints() {
  const uint64_t first = first_tick(), latest = now();
  std::erase_if(checkpoints_, [&](const auto& checkpoint) {
    const uint64_t tick = checkpoint.first;
    return tick != first && tick % std::max(kSpacing, std::bit_floor(latest - tick) / 2) != 0;
  });
  std::erase_if(extra_checkpoints_, [&](const auto& checkpoint) {
    return checkpoint.first < first || !IsExtraCheckpointDue(checkpoint.first, latest);
  });
}

bool History::Trim() {
  ThinCheckpoints();
  ForgetBefore(now() - std::min<uint64_t>(now(), length_));
  while (bytes_ > kMaxBytes && checkpoints_.size() > 1) {
    ForgetBefore(std::next(checkpoints_.begin())->first);
  }
  if (stopped_.source.expired()) stopped_ = {};
  TAUT_ASSERT(IsConsistent());
  return bytes_ <= kMaxBytes;
}

bool History::IsConsistent() const {
  size_t bytes = 0;
  for (size_t index = 0; index < records_.size(); ++index) bytes += BytesAt(index);
  return bytes == bytes_ && first_tick() <= oldest_tick_ && oldest_tick_ <= now() &&
         checkpoints_.rbegin()->first <= now();
}

void History::ForgetBefore(uint64_t tick) {
  for (; oldest_tick_ < tick; ++oldest_tick_) Append(RecordAt(oldest_tick_).events, confirmed_);
  poses_.ForgetBefore(oldest_tick_);
  const auto needed = std::prev(checkpoints_.upper_bound(oldest_tick_));
  for (uint64_t forgotten = first_tick(); forgotten < needed->first; ++forgotten) {
    bytes_ -= BytesAt(0);
    records_.pop_front();
  }
  checkpoints_.erase(checkpoints_.begin(), needed);
}

History::TickRecord History::Rewind(uint64_t tick) {
  TAUT_ASSERT(oldest_tick_ <= tick && tick <= now());
  TickRecord all;
  const auto first = records_.begin() + static_cast<ptrdiff_t>(tick - first_tick());
  for (auto next = first; next != records_.end(); ++next) {
    Append(next->events, all.events);
    Append(next->drops, all.drops);
    bytes_ -= BytesAt(next - records_.begin());
  }
  records_.erase(first, records_.end());
  records_.emplace_back();
  for (auto* checkpoints : {&checkpoints_, &extra_checkpoints_})
    checkpoints->erase(checkpoints->upper_bound(tick), checkpoints->end());
  poses_.Rewind(tick);
  return all;
}

}  // namespace taut::simulation
