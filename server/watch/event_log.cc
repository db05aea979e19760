#include "server/watch/event_log.h"

#include <algorithm>
#include <utility>

#include "server/watch/limits.h"
#include "taut/assert.h"

namespace taut::watch {
namespace {

using simulation::Report;

// A correction weighs more than an event because merging it takes a pass over the others.
constexpr size_t kWeightOfCorrection = 16;
constexpr size_t kCorrectedBodiesPerWeight = 64;

size_t CountItems(const Report& report) {
  const auto& correction = report.correction;
  return report.events.size() + report.dropped_batches.size() +
         (correction ? 1 + correction->retracted_events.size() + correction->retracted_drops.size()
                     : 0);
}

size_t WeightOf(const Report& report) {
  if (!report.correction) return CountItems(report);
  return CountItems(report) + kWeightOfCorrection +
         report.correction->bodies.size() / kCorrectedBodiesPerWeight;
}

}  // namespace

Report WithoutStatesOrEvents(const Report& report) {
  return {.dropped_batches = report.dropped_batches,
          .correction = report.correction,
          .lost_events = report.lost_events};
}

bool EventLog::IsFillingSince(uint64_t offset) const {
  if (offset == end_) return false;
  return !Reaches(offset) || weight_ - FirstFrom(offset)->weight_before > kMaxKeptEvents / 2;
}

void EventLog::Add(const Report& report, std::vector<EventLocation> locations) {
  TAUT_ASSERT(locations.size() == report.events.size());
  const uint64_t count = CountItems(report) + report.lost_events;
  if (count == 0) return;
  entries_.push_back({end_, weight_, WithoutStatesOrEvents(report), std::move(locations)});
  entries_.back().report.events = report.events;
  end_ += count;
  weight_ += std::max<size_t>(WeightOf(report), 1);
}

void EventLog::Compact(uint64_t offset) {
  while (!entries_.empty()) {
    const Entry& oldest = entries_.front();
    const bool over = entries_.size() > 1 && weight_ - oldest.weight_before > kMaxKeptEvents;
    if (oldest.offset >= offset && !over) return;
    entries_.pop_front();
  }
}

Report EventLog::Since(uint64_t offset,
                       absl::FunctionRef<bool(const EventLocation&)> wanted) const {
  Report all;
  uint64_t lost = begin() - std::min(begin(), offset);
  for (auto entry = FirstFrom(offset); entry != entries_.end(); ++entry) {
    Report report = WithoutStatesOrEvents(entry->report);
    lost += std::exchange(report.lost_events, 0);  // or Merge would drop all that follows
    for (size_t i = 0; i < entry->locations.size(); ++i) {
      if (wanted(entry->locations[i])) report.events.push_back(entry->report.events[i]);
    }
    simulation::Merge(all, report);
  }
  all.lost_events = lost;
  return all;
}

std::deque<EventLog::Entry>::const_iterator EventLog::FirstFrom(uint64_t offset) const {
  return std::ranges::lower_bound(entries_, offset, {}, &Entry::offset);
}

}  // namespace taut::watch
