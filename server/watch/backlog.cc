#include "server/watch/backlog.h"
#include <algorithm>
#include <utility>
#include "server/watch/limits.h"

namespace taut::watch {

using simulation::Report;

void Backlog::Push(ReportPtr report) {
  if (overflowed_) return;
  if (merged_) {
    Report& all = *merged_;
    simulation::Merge(all, *report, kMaxKeptEvents);
    const size_t removals =
        std::max({all.removed_bodies.size(), all.removed_constraints.size(),
                  all.removed_groups.size(), all.correction ? all.correction->bodies.size() : 0});
    if (removals <= kMaxWaitingRemovals) return;
    overflowed_ = true;
    reports_.clear();
    merged_.reset();
  } else if (reports_.size() < kMaxUnmergedReports) {
    reports_.push_back(std::move(report));
  } else {
    merged_ = *report;
  }
}

ReportPtr Backlog::PopOldest() {
  ReportPtr oldest;
  if (!reports_.empty()) {
    oldest = std::move(reports_.front());
    reports_.erase(reports_.begin());
  } else if (merged_) {
    oldest = std::make_shared<Report>(*std::move(merged_));
    merged_.reset();
  }
  return oldest;
}

ReportPtr Backlog::PopAll() {
  if (size() <= 1) return PopOldest();
  const auto all = std::make_shared<Report>(*PopOldest());
  while (const ReportPtr next = PopOldest()) simulation::Merge(*all, *next, kMaxKeptEvents);
  return all;
}

}  // namespace taut::watch
