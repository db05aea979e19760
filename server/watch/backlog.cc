#include "server/watch/backlog.h"

#include <algorithm>
#include <utility>

#include "server/watch/limits.h"

namespace taut::watch {
namespace {

void Merge(Delta& older, const Delta& newer) {
  older.version = newer.version;
  simulation::Merge(older.changes, newer.changes, kMaxWaitingEvents);
}

}  // namespace

void Backlog::Push(FramePtr frame) {
  if (overflowed_) return;
  if (merged_) {
    Merge(*merged_, frame->snapshot());
    const simulation::Report& all = merged_->changes;
    const size_t removals =
        std::max({all.removed_bodies.size(), all.removed_constraints.size(),
                  all.removed_groups.size(), all.correction ? all.correction->bodies.size() : 0});
    if (removals <= kMaxWaitingRemovals) return;
    overflowed_ = true;
    frames_.clear();
    merged_.reset();
  } else if (frames_.size() < kMaxUnmergedFrames) {
    frames_.push_back(std::move(frame));
  } else {
    merged_ = frame->snapshot();
  }
}

FramePtr Backlog::PopOldest() {
  FramePtr oldest;
  if (!frames_.empty()) {
    oldest = std::move(frames_.front());
    frames_.erase(frames_.begin());
  } else if (merged_) {
    oldest = std::make_shared<Frame>(*std::move(merged_));
    merged_.reset();
  }
  return oldest;
}

FramePtr Backlog::PopAll() {
  if (size() <= 1) return PopOldest();
  Delta all = PopOldest()->snapshot();
  while (const FramePtr next = PopOldest()) Merge(all, next->snapshot());
  return std::make_shared<Frame>(std::move(all));
}

}  // namespace taut::watch
