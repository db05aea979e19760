#include "server/watch/subscription.h"

#include "absl/strings/str_cat.h"
#include "server/watch/limits.h"

namespace taut::watch {

void Subscription::Push(ReportPtr report) {
  std::unique_lock lock(inbox_mutex_);
  if (end_) return;
  inbox_.Push(std::move(report));
  // A reader that steps collects its reports with each reply, most often just one.
  if (inbox_.size() > 1 || inbox_.overflowed()) ScheduleRun();
  if (inbox_.size() <= kMaxUnmergedReports) return;
  // The fan-out thread is behind, so this reader has a copy of its own that nobody else will count.
  inbox_bytes_ = inbox_.bytes();
  lock.unlock();
  if (kind_ == Kind::kStepStream) memory_.Account(shared_from_this());
}

void Subscription::End(absl::Status status) {
  const std::lock_guard lock(inbox_mutex_);
  if (!end_) end_ = std::move(status);
  ScheduleRun();
}

Subscription::Next Subscription::TakeAll() {
  const std::lock_guard lock(backlog_mutex_);
  const bool ended = EmptyInbox();
  backlog_bytes_ = 0;
  last_taken_ = Now();
  return {backlog_.PopAll(), ended ? end() : std::nullopt};
}

std::optional<absl::Status> Subscription::end() {
  const std::lock_guard lock(inbox_mutex_);
  return end_;
}

// Needs `inbox_mutex_`.
void Subscription::ScheduleRun() {
  if (std::exchange(run_scheduled_, true)) return;
  fanout_thread_.RunSoon([weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->Deliver();
  });
}

void Subscription::Deliver() {
  {
    const std::lock_guard lock(inbox_mutex_);
    run_scheduled_ = false;
  }
  bool ended = false;
  {
    const std::lock_guard lock(backlog_mutex_);
    ended = EmptyInbox();
    backlog_bytes_ = backlog_.bytes();
  }
  if (kind_ != Kind::kStepStream) return;
  ended ? notify_() : memory_.Account(shared_from_this());
}

void Subscription::Evict(const absl::Status& why) {
  const std::scoped_lock lock(backlog_mutex_, inbox_mutex_);
  backlog_ = {};
  inbox_ = {};
  backlog_bytes_ = inbox_bytes_ = 0;
  if (!end_) end_ = why;
  ScheduleRun();
}

// Needs `backlog_mutex_`. True once the last report that will ever come is in the backlog.
bool Subscription::EmptyInbox() {
  std::unique_lock lock(inbox_mutex_);
  Backlog arrived = std::exchange(inbox_, {});
  inbox_bytes_ = 0;
  const bool ended = end_.has_value();
  lock.unlock();

  const bool has_gap = arrived.overflowed();
  while (ReportPtr report = arrived.PopOldest()) backlog_.Push(std::move(report));
  if (!has_gap && !backlog_.overflowed()) return ended;

  lock.lock();
  inbox_ = {};
  end_ = absl::ResourceExhaustedError(
      absl::StrCat("over ", kMaxWaitingRemovals,
                   " bodies, constraints or groups were removed while this reader was behind"));
  return true;
}

}  // namespace taut::watch
