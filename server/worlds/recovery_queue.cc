#include "server/worlds/recovery_queue.h"
#include <utility>
#include "server/scheduler/limits.h"

namespace taut::worlds {
namespace {

// Slow ones move to overflow threads, and leave half of those to other work.
constexpr int kMaxRecoveriesAtOnce = scheduler::kMaxOverflowThreads / 2;

}  // namespace

void RecoveryQueue::Start(const std::vector<std::string>& names, scheduler::Scheduler& scheduler,
                          std::function<void(const std::string& name)> recover) {
  const std::lock_guard lock(mutex_);
  scheduler_ = &scheduler;
  recover_ = std::move(recover);
  unstarted_.assign(names.begin(), names.end());
  for (const std::string& name : names) unfinished_.try_emplace(name);
  empty_ = names.empty();
  for (int i = 0; i < kMaxRecoveriesAtOnce; ++i) PostNext();
}

void RecoveryQueue::Wait(Time deadline) {
  std::unique_lock lock(mutex_);
  emptied_.wait_until(lock, deadline, [&] { return unfinished_.empty(); });
}

void RecoveryQueue::Close() {
  std::unique_lock lock(mutex_);
  unstarted_.clear();
  const auto unfinished = std::exchange(unfinished_, {});
  const Waiters for_all = std::exchange(waiting_for_all_, {});
  empty_ = true;
  lock.unlock();
  for (const auto& [name, waiters] : unfinished) Resume(waiters);
  Resume(for_all);
}

bool RecoveryQueue::Has(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return unfinished_.contains(name);
}

bool RecoveryQueue::Defer(const std::string& name, std::weak_ptr<void> owner,
                          std::function<void()> resume) {
  const std::lock_guard lock(mutex_);
  if (name.empty() ? unfinished_.empty() : !unfinished_.contains(name)) return false;
  Waiters& waiters = name.empty() ? waiting_for_all_ : unfinished_.at(name);
  std::erase_if(waiters, [](const Waiter& waiter) { return waiter.owner.expired(); });
  waiters.push_back({std::move(owner), std::move(resume)});
  return true;
}

void RecoveryQueue::PostNext() {
  if (unstarted_.empty()) return;
  scheduler_->Post([this, name = std::move(unstarted_.front())] {
    recover_(name);
    Finish(name);
  });
  unstarted_.pop_front();
}

void RecoveryQueue::Finish(const std::string& name) {
  std::unique_lock lock(mutex_);
  const auto finished = unfinished_.extract(name);
  empty_ = unfinished_.empty();
  const Waiters for_all = empty_ ? std::exchange(waiting_for_all_, {}) : Waiters();
  PostNext();
  emptied_.notify_all();
  lock.unlock();
  if (finished) Resume(finished.mapped());
  Resume(for_all);
}

void RecoveryQueue::Resume(const Waiters& waiters) {
  for (const Waiter& waiter : waiters) {
    if (const auto alive = waiter.owner.lock()) waiter.resume();
  }
}

}  // namespace taut::worlds
