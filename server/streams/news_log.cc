#include "server/streams/news_log.h"

#include <algorithm>
#include <utility>

#include "server/streams/limits.h"

namespace taut::streams {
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

Report WithoutStatesOrEvents(const Report& report) {
  return {.dropped_batches = report.dropped_batches,
          .correction = report.correction,
          .lost_events = report.lost_events};
}

}  // namespace

bool NewsLog::IsFillingSince(uint64_t place) const {
  if (place == end_) return false;
  return !Reaches(place) || weight_ - FirstFrom(place)->weight_before > kMaxKeptEvents / 2;
}

void NewsLog::Add(const Report& report, std::vector<Whereabouts> whereabouts) {
  const uint64_t count = CountItems(report) + report.lost_events;
  if (count == 0) return;
  entries_.push_back({end_, weight_, WithoutStatesOrEvents(report), std::move(whereabouts)});
  entries_.back().news.events = report.events;
  end_ += count;
  weight_ += std::max<size_t>(WeightOf(report), 1);
}

void NewsLog::Forget(uint64_t place) {
  while (!entries_.empty()) {
    const Entry& oldest = entries_.front();
    const bool over = entries_.size() > 1 && weight_ - oldest.weight_before > kMaxKeptEvents;
    if (oldest.place >= place && !over) return;
    entries_.pop_front();
  }
}

Report NewsLog::Since(uint64_t place, absl::FunctionRef<bool(const Whereabouts&)> wanted) const {
  Report all;
  uint64_t lost = begin() - std::min(begin(), place);
  for (auto entry = FirstFrom(place); entry != entries_.end(); ++entry) {
    Report news = WithoutStatesOrEvents(entry->news);
    lost += std::exchange(news.lost_events, 0);  // or Merge would drop all that follows
    for (size_t i = 0; i < entry->whereabouts.size(); ++i) {
      if (wanted(entry->whereabouts[i])) news.events.push_back(entry->news.events[i]);
    }
    simulation::Merge(all, news);
  }
  all.lost_events = lost;
  return all;
}

std::deque<NewsLog::Entry>::const_iterator NewsLog::FirstFrom(uint64_t place) const {
  return std::ranges::lower_bound(entries_, place, {}, &Entry::place);
}

}  // namespace taut::streams
