#ifndef TAUT_SERVER_WATCH_BACKLOG_H_
#define TAUT_SERVER_WATCH_BACKLOG_H_

#include <cstddef>
#include <optional>
#include <vector>

#include <memory>
#include "server/simulation/changes/report.h"

namespace taut::watch {

// Shared by every step stream, and by the world's watches.
using ReportPtr = std::shared_ptr<const simulation::Report>;

// Reports that wait for a reader, in bounded memory: after the first kMaxUnmergedReports, the rest
// are merged into one.
class Backlog {
 public:
  void Push(ReportPtr report);

  // Null if empty.
  ReportPtr PopOldest();
  // All of it as one report. Null if empty.
  ReportPtr PopAll();

  size_t size() const { return reports_.size() + (merged_ ? 1 : 0); }

  // An estimate, with the reports that others share.
  size_t bytes() const;

  // Merging bounds states by the number of objects, but not the ids of removed ones. Past
  // kMaxWaitingRemovals of those, the backlog drops everything and stays empty.
  bool overflowed() const { return overflowed_; }

 private:
  std::vector<ReportPtr> reports_;
  std::optional<simulation::Report> merged_;  // later than all of `reports_`
  bool overflowed_ = false;
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_BACKLOG_H_
