#include "server/watch/backlog.h"
#include <algorithm>
#include <span>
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

size_t Backlog::bytes() const {
  const auto bytes_of = [](const Report& report) {
    const auto sum = [](const auto&... lists) { return (std::span(lists).size_bytes() + ...); };
    return sum(report.bodies, report.characters, report.vehicles, report.constraints, report.groups,
               report.events, report.confirmed_events, report.removed_bodies,
               report.removed_constraints);
  };
  size_t total = merged_ ? bytes_of(*merged_) : 0;
  for (const ReportPtr& report : reports_) total += bytes_of(*report);
  return total;
}

}  // namespace taut::watch
