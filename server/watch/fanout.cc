#include "server/watch/fanout.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

#include "server/watch/limits.h"
#include "server/watch/watcher.h"
#include "taut/assert.h"

namespace taut::watch {
namespace {

struct InboxLevel {
  size_t updates, size;
};
// At kWakeLevel the fan-out thread is woken even if no snapshot is due. At kFull it has fallen
// behind, and the world's task merges updates to keep memory bounded.
constexpr InboxLevel kWakeLevel = {8, 1 << 14}, kFull = {32, 1 << 18};
constexpr size_t kMinUnmergedUpdates = 4;

// After this the fan-out thread turns to other worlds.
constexpr std::chrono::milliseconds kTurn(2);

}  // namespace

Fanout::Fanout(const simulation::Simulation& simulation, TaskThread& fanout_thread)
    : fanout_thread_(fanout_thread), version_(simulation.version()) {
  inbox_.push_back(updates_.Full(simulation));
  inbox_size_ = inbox_.back().size();
  tick_rate_ = inbox_.back().tick_rate;
}

bool Fanout::Add(const std::shared_ptr<Watcher>& watcher,
                 const simulation::Simulation& simulation) {
  ReportingSet reporting_set = ReportingSetOf(simulation);
  const std::lock_guard lock(mutex_);
  if (closed_) return false;
  watcher->Attach(weak_from_this());
  std::erase_if(watchers_, [](const auto& each) { return each.expired(); });
  std::erase_if(requests_, [](const PendingRequest& each) { return each.watcher.expired(); });
  watchers_.push_back(watcher);
  requests_.push_back({watcher, version_.revision(), std::move(reporting_set)});
  ScheduleRun();
  return true;
}

bool Fanout::Publish(const simulation::Simulation& simulation,
                     std::shared_ptr<const simulation::Report> report) {
  std::unique_lock lock(mutex_);
  if (closed_) return false;
  std::optional<Update> latest;
  if (inbox_.size() >= kFull.updates ||
      (inbox_size_ >= kFull.size && inbox_.size() >= kMinUnmergedUpdates)) {
    latest = std::move(inbox_.back());
    inbox_.pop_back();
    inbox_size_ -= latest->size();
  }
  lock.unlock();
  Update update = latest ? updates_.Extend(simulation, *latest, *report)
                         : updates_.Next(simulation, std::move(report));
  lock.lock();
  const bool is_due = update.version.tick() >= schedule_.tick ||
                      update.version.epoch() != version_.epoch() || update.tick_rate != tick_rate_;
  version_ = update.version;
  tick_rate_ = update.tick_rate;
  if (is_due && !due_tick_) due_tick_ = version_.tick();
  inbox_size_ += update.size();
  inbox_.push_back(std::move(update));
  TAUT_ASSERT(inbox_.size() <= kFull.updates);
  if (is_due || latest || inbox_.size() >= kWakeLevel.updates || inbox_size_ >= kWakeLevel.size) {
    ScheduleRun();
  } else if (schedule_.time) {
    SetTimer(*schedule_.time);
  }
  return true;
}

void Fanout::End(absl::Status status) {
  const std::lock_guard lock(mutex_);
  if (!end_) end_ = std::move(status);
  ScheduleRun();
}

void Fanout::OnRequest(std::weak_ptr<Watcher> with_request) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  requests_.push_back({std::move(with_request), version_.revision()});
  ScheduleRun();
}

void Fanout::Wake() {
  const std::lock_guard lock(mutex_);
  ScheduleRun();
}

size_t Fanout::CountWatchers() {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(watchers_, [](const auto& each) { return !each.expired(); });
}

uint64_t Fanout::Lag() {
  std::unique_lock lock(mutex_);
  const uint64_t tick = version_.tick();
  const uint64_t unserved =
      due_tick_ && !inbox_.empty() ? std::max(*due_tick_, inbox_.front().version.tick()) : tick;
  lock.unlock();
  uint64_t oldest = tick;
  for (const auto& watcher : Watchers()) {
    oldest = std::min({oldest, unserved, watcher->waiting().oldest_tick.value_or(tick)});
  }
  return tick - oldest;
}

// Needs `mutex_`.
void Fanout::ScheduleRun() {
  woken_ = true;
  if (closed_ || std::exchange(run_scheduled_, true)) return;
  fanout_thread_.RunSoon([self = shared_from_this()] { self->Run(); });
}

// Needs `mutex_`.
void Fanout::SetTimer(Time time) {
  if (timer_ && *timer_ <= time) return;
  timer_ = time;
  fanout_thread_.RunAt(time, [weak = weak_from_this(), time] {
    const auto self = weak.lock();
    if (self == nullptr) return;
    const std::lock_guard lock(self->mutex_);
    if (self->timer_ != time) return;
    self->timer_.reset();
    self->ScheduleRun();
  });
}

// The last owner of a watcher takes `mutex_`, so none may be dropped under it.
std::vector<std::shared_ptr<Watcher>> Fanout::Watchers() {
  std::vector<std::shared_ptr<Watcher>> present;
  const std::lock_guard lock(mutex_);
  for (const auto& each : watchers_) {
    if (auto watcher = each.lock()) present.push_back(std::move(watcher));
  }
  return present;
}

void Fanout::Run() {
  const Time end_of_turn = Now() + kTurn;
  const auto has_time = [&] { return Now() < end_of_turn; };
  do {
    if (!mid_round_) {
      TakeUpdate();
      TakeRequests();
    }
    mid_round_ = !feed_->Serve(Now(), has_time);
    if (!mid_round_ && TryToIdle()) return;
  } while (has_time());
  fanout_thread_.RunSoon([self = shared_from_this()] { self->Run(); });
}

void Fanout::TakeUpdate() {
  std::unique_lock lock(mutex_);
  woken_ = false;
  if (inbox_.empty()) return;
  const Update update = std::move(inbox_.front());
  inbox_.pop_front();
  inbox_size_ -= update.size();
  TAUT_ASSERT(!inbox_.empty() || inbox_size_ == 0);
  if (inbox_.empty()) due_tick_.reset();
  lock.unlock();
  feed_->Apply(update, Now());
}

void Fanout::TakeRequests() {
  std::unique_lock lock(mutex_);
  const auto waiting = std::ranges::find_if(requests_, [&](const PendingRequest& pending) {
    return pending.revision > feed_->revision();
  });
  const std::vector<PendingRequest> requests(std::make_move_iterator(requests_.begin()),
                                             std::make_move_iterator(waiting));
  requests_.erase(requests_.begin(), waiting);
  lock.unlock();

  for (const PendingRequest& pending : requests) {
    const auto watcher = pending.watcher.lock();
    if (watcher == nullptr) continue;
    if (pending.reporting_set) feed_->Apply(*pending.reporting_set);
    if (const auto request = watcher->TakeRequest()) feed_->HandleRequest(watcher, *request);
  }
}

// False if there is more to do.
bool Fanout::TryToIdle() {
  std::unique_lock lock(mutex_);
  if (woken_ || !inbox_.empty()) return false;
  if (feed_->has_readers() || !requests_.empty()) {
    idle_since_.reset();
  } else if (!idle_since_) {
    idle_since_ = Now();
  }
  closed_ = end_ || (idle_since_ && Now() >= *idle_since_ + kResumeWindow);
  if (closed_) {
    const absl::Status status = end_.value_or(absl::OkStatus());
    lock.unlock();
    Close(status);
    return true;
  }
  schedule_ = feed_->schedule();
  if (schedule_.unsent) SetTimer(*schedule_.unsent);
  if (idle_since_) SetTimer(*idle_since_ + kResumeWindow);
  run_scheduled_ = false;
  return true;
}

void Fanout::Close(const absl::Status& status) {
  std::exchange(feed_, nullptr)->Finish();
  for (const auto& watcher : Watchers()) watcher->End(status);
}

}  // namespace taut::watch
