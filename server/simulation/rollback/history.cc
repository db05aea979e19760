#include "server/simulation/rollback/history.h"

#include <algorithm>
#include <bit>
#include <iterator>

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

}  // namespace

History::History(uint32_t length, WorldState& state)
    : length_(length), oldest_tick_(state.tick()), records_(1), poses_(state.world()) {
  AddCheckpoint(state);
}

void History::Record(const WorldState& state, const Report& report) {
  TAUT_ASSERT(state.tick() == now() || state.tick() == now() + 1);
  poses_.Note(state.world(), report);
  Append(report.events, records_.back().events);
  Append(report.dropped_batches, records_.back().drops);

  // Each body counts once, so that the count does not depend on when flushes came.
  size_t changed = report.bodies.size() + report.removed_bodies.size();
  if (state.tick() == now() || !edited_.empty()) {
    for (const BodyState& body : report.bodies) edited_.insert(body.id);
    edited_.insert(report.removed_bodies.begin(), report.removed_bodies.end());
    if (state.tick() == now()) return;
    changed = edited_.size();
    edited_.clear();
  }
  const size_t moved = std::min<size_t>(changed, state.world().stats().awake_bodies);
  const TickRecord& record = records_.back();
  AddBytes(kBytesPerPose * moved + kBytesPerEditedBody * (changed - moved) +
           kBytesPerEvent * record.events.size() + kBytesPerDrop * record.drops.size());
  records_.back().work = std::max(WorkDone(state.world()), state.tick_work());
  records_.emplace_back();
}

void History::AddBytes(size_t bytes) {
  records_.back().bytes += bytes;
  bytes_ += bytes;
}

size_t History::WorkToResimulate(uint64_t from, uint64_t to) const {
  TAUT_ASSERT(first_tick() <= from && from <= to && to <= now());
  const uint64_t first = first_tick();
  size_t work = 0;
  for (uint64_t tick = std::prev(checkpoints_.upper_bound(from))->first; tick < to; ++tick) {
    work += records_[tick - first].work;
  }
  return work;
}

// Going back costs its distance anyway, so a gap may be half of its age. That leaves about 9
// checkpoints for a second, and fewer than 20 for the longest history.
void History::ThinCheckpoints(uint64_t latest) {
  const uint64_t first = first_tick();
  std::erase_if(checkpoints_, [&](const auto& checkpoint) {
    const uint64_t tick = checkpoint.first;
    return tick != first && tick % std::max(kSpacing, std::bit_floor(latest - tick) / 2) != 0;
  });
}

bool History::Trim() {
  ThinCheckpoints(now());
  ForgetBefore(now() - std::min<uint64_t>(now(), length_));
  while (bytes_ > kMaxBytes && checkpoints_.size() > 1) {
    ForgetBefore(std::next(checkpoints_.begin())->first);
  }
  TAUT_ASSERT(IsConsistent());
  return bytes_ <= kMaxBytes;
}

bool History::IsConsistent() const {
  size_t bytes = 0;
  for (const TickRecord& record : records_) bytes += record.bytes;
  return bytes == bytes_ && first_tick() <= oldest_tick_ && oldest_tick_ <= now() &&
         checkpoints_.rbegin()->first <= now();
}

void History::ForgetBefore(uint64_t tick) {
  oldest_tick_ = std::max(oldest_tick_, tick);
  poses_.ForgetBefore(oldest_tick_);
  const auto needed = std::prev(checkpoints_.upper_bound(oldest_tick_));
  for (uint64_t forgotten = first_tick(); forgotten < needed->first; ++forgotten) {
    bytes_ -= records_.front().bytes;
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
    bytes_ -= next->bytes;
  }
  records_.erase(first, records_.end());
  records_.emplace_back();
  checkpoints_.erase(checkpoints_.upper_bound(tick), checkpoints_.end());
  edited_.clear();
  poses_.Rewind(tick);
  return all;
}

}  // namespace taut::simulation
