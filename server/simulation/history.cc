#include "server/simulation/history.h"

#include <algorithm>
#include <bit>
#include <iterator>

#include "server/simulation/admission.h"

namespace taut::simulation {
namespace {

constexpr size_t kBytesPerPose = 64, kBytesPerEditedBody = 256;
constexpr size_t kBytesPerEvent = 160, kBytesPerDrop = 512;

template <typename Item>
void Append(const std::vector<Item>& items, std::vector<Item>& list) {
  list.insert(list.end(), items.begin(), items.end());
}

}  // namespace

History::History(uint32_t length, Stage& stage)
    : length_(length), oldest_tick_(stage.tick()), outcomes_(1), poses_(stage.world()) {
  AddCheckpoint(stage);
}

void History::Note(const Stage& stage, const Report& report) {
  poses_.Note(stage.world(), report);
  Append(report.events, outcomes_.back().events);
  Append(report.dropped_batches, outcomes_.back().drops);

  // Each body counts once, so that the count does not depend on when flushes came.
  size_t changed = report.bodies.size() + report.removed_bodies.size();
  if (stage.tick() == now() || !edited_.empty()) {
    for (const BodyState& body : report.bodies) edited_.insert(body.id);
    edited_.insert(report.removed_bodies.begin(), report.removed_bodies.end());
    if (stage.tick() == now()) return;
    changed = edited_.size();
    edited_.clear();
  }
  const size_t moved = std::min<size_t>(changed, stage.world().stats().awake_bodies);
  const Outcome& outcome = outcomes_.back();
  Charge(kBytesPerPose * moved + kBytesPerEditedBody * (changed - moved) +
         kBytesPerEvent * outcome.events.size() + kBytesPerDrop * outcome.drops.size());
  outcomes_.back().work = WorkDone(stage.world());
  outcomes_.emplace_back();
}

void History::Charge(size_t bytes) {
  outcomes_.back().bytes += bytes;
  bytes_ += bytes;
}

size_t History::WorkToRelive(uint64_t from, uint64_t to) const {
  const uint64_t first = first_tick();
  size_t work = 0;
  for (uint64_t tick = std::prev(checkpoints_.upper_bound(from))->first; tick < to; ++tick) {
    work += outcomes_[tick - first].work;
  }
  return work;
}

// Going back costs its distance anyway, so a gap may be half of its age. That leaves about 9
// checkpoints for a second, and fewer than 20 for the longest history.
void History::Thin(uint64_t latest) {
  const uint64_t first = first_tick();
  std::erase_if(checkpoints_, [&](const auto& checkpoint) {
    const uint64_t tick = checkpoint.first;
    return tick != first && tick % std::max(kSpacing, std::bit_floor(latest - tick) / 2) != 0;
  });
}

bool History::Trim() {
  Thin(now());
  ForgetBefore(now() - std::min<uint64_t>(now(), length_));
  while (bytes_ > kMaxBytes && checkpoints_.size() > 1) {
    ForgetBefore(std::next(checkpoints_.begin())->first);
  }
  return bytes_ <= kMaxBytes;
}

void History::ForgetBefore(uint64_t tick) {
  oldest_tick_ = std::max(oldest_tick_, tick);
  poses_.ForgetBefore(oldest_tick_);
  const auto needed = std::prev(checkpoints_.upper_bound(oldest_tick_));
  for (uint64_t forgotten = first_tick(); forgotten < needed->first; ++forgotten) {
    bytes_ -= outcomes_.front().bytes;
    outcomes_.pop_front();
  }
  checkpoints_.erase(checkpoints_.begin(), needed);
}

History::Outcome History::Rewind(uint64_t tick) {
  Outcome all;
  const auto first = outcomes_.begin() + static_cast<ptrdiff_t>(tick - first_tick());
  for (auto next = first; next != outcomes_.end(); ++next) {
    Append(next->events, all.events);
    Append(next->drops, all.drops);
    bytes_ -= next->bytes;
  }
  outcomes_.erase(first, outcomes_.end());
  outcomes_.emplace_back();
  checkpoints_.erase(checkpoints_.upper_bound(tick), checkpoints_.end());
  edited_.clear();
  poses_.Rewind(tick);
  return all;
}

}  // namespace taut::simulation
