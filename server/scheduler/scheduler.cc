#include "server/scheduler/scheduler.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "oneapi/tbb/global_control.h"
#include "oneapi/tbb/info.h"
#include "oneapi/tbb/task_arena.h"
#include "server/base/task_thread.h"
#include "server/scheduler/limits.h"
#include "server/scheduler/machine.h"
#include "taut/assert.h"

namespace taut::scheduler {
namespace {

// The watchdog polls, since telling it of every task would cost a switch of threads for each. It
// does so often only for a while after a task that may be long.
constexpr std::chrono::milliseconds kAlertTime(100);
// A waiting task leaves this long to a thread that is already awake.
constexpr std::chrono::milliseconds kGrace(1);

struct Turn {
  std::atomic<Time> began;
  bool brief = false, on_overflow_thread = false;
  std::atomic<bool> displaced = false;
};

thread_local Turn* this_turn = nullptr;

}  // namespace

// Tasks run on threads of its own, which join the arena for them. oneTBB's workers spin for a
// millisecond after any work, so they are left to parallel loops.
class Scheduler::Impl {
 public:
  // oneTBB's limit counts one thread of the program's own. A runner takes a worker's slot or, if
  // all are taken, hands its tasks to the next worker that is free.
  Impl(int threads, int max_overflow_threads)
      : threads_(threads),
        max_overflow_threads_(max_overflow_threads),
        parallelism_(tbb::global_control::max_allowed_parallelism, threads + 1),
        arena_(threads, /*reserved_for_masters=*/0) {
    arena_.initialize();
    watchdog_ = std::thread([this] { RunWatchdog(); });
  }
  Impl(const Impl&) = delete;

  void Finish() {
    std::unique_lock lock(mutex_);
    finishing_ = true;
    finished_.wait(lock, [&] { return queue_.empty() && turns_.empty(); });
    stopping_ = true;
    lock.unlock();
    for (std::condition_variable* sleepers : {&for_idle_, &for_timekeeper_, &for_watchdog_})
      sleepers->notify_all();
    watchdog_.join();
    for (std::thread& runner : runners_) runner.join();
    for (OverflowThread& overflow : overflow_threads_) overflow.thread.Stop();
  }

  void Post(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    const Time now = Now();
    QueueDueTasks(now);
    queue_.push_back({std::move(task), now});
    waiting_ = queue_.size();
    Alert(now);
    if (is_blocked_) for_watchdog_.notify_one();
    std::condition_variable* sleeper = FindRunner();
    lock.unlock();
    if (sleeper != nullptr) sleeper->notify_one();
  }

  void PostAt(Time time, bool brief, std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    const auto added = timed_.emplace(time, Waiting{std::move(task), time, brief});
    if (watchdog_due_ == Time::max() && timed_.size() > 1) for_watchdog_.notify_one();
    if (added != timed_.begin()) return;
    next_due_ = time;
    if (is_blocked_) for_watchdog_.notify_one();
    if (has_timekeeper_) return for_timekeeper_.notify_one();
    // The thread of a brief turn is about to keep the time itself.
    if (this_turn == nullptr || !this_turn->brief || this_turn->on_overflow_thread) WakeRunner();
  }

  bool HasWaitingTasks(Time now) const { return waiting_ > 0 || next_due_.load() <= now; }
  uint64_t displaced_turns() const { return displaced_turns_; }

 private:
  struct Waiting {
    std::function<void()> task;
    Time since;
    bool brief = false;
  };
  struct OverflowThread {
    tbb::task_arena arena{1};
    bool busy = false;
    TaskThread thread;
  };
  using Job = std::pair<std::function<void()>, std::list<Turn>::iterator>;

  // All from here to RunRunner need `mutex_`.
  void QueueDueTasks(Time now) {
    if (now < next_due_.load() || finishing_) return;
    while (!timed_.empty() && timed_.begin()->first <= now)
      queue_.push_back(std::move(timed_.extract(timed_.begin()).mapped()));
    next_due_ = timed_.empty() ? Time::max() : timed_.begin()->first;
    waiting_ = queue_.size();
  }

  // What to notify for one more runner, unless it has started one. The timekeeper is the last
  // choice.
  std::condition_variable* FindRunner() {
    if (idle_runners_ > 0) return &for_idle_;
    if (std::ssize(runners_) == threads_) return has_timekeeper_ ? &for_timekeeper_ : nullptr;
    runners_.emplace_back([this] { RunRunner(); });
    return nullptr;
  }

  void WakeRunner() {
    if (std::condition_variable* sleeper = FindRunner()) sleeper->notify_one();
  }

  void Alert(Time now) {
    alert_until_ = now + kAlertTime;
    if (watchdog_due_ <= now + kLongTurnForBrief) return;
    watchdog_due_ = now;
    for_watchdog_.notify_one();
  }

  Job Begin(Time now, bool on_overflow_thread) {
    Job job(std::move(queue_.front().task), turns_.emplace(turns_.end()));
    job.second->began = now;
    job.second->brief = queue_.front().brief;
    job.second->on_overflow_thread = on_overflow_thread;
    queue_.pop_front();
    waiting_ = queue_.size();
    if (!job.second->brief) Alert(now);
    return job;
  }

  void Run(Job job, std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    this_turn = &*job.second;
    tbb::this_task_arena::isolate(job.first);
    job.first = nullptr;  // what the task owns is gone before it counts as finished
    this_turn = nullptr;
    lock.lock();
    turns_.erase(job.second);
    if (turns_.empty()) finished_.notify_all();
  }

  // Whether the task that is first should have an overflow thread: some turns are long, and the
  // others are too few to use every thread.
  bool IsBlocked(Time now) const {
    const auto long_turns =
        std::ranges::count_if(turns_, [&](const Turn& turn) { return IsLong(turn, now); });
    return long_turns > 0 && std::ssize(turns_) - long_turns < threads_;
  }

  bool IsLong(const Turn& turn, Time now) const {
    const bool for_brief = queue_.empty() || queue_.front().brief;
    return now - turn.began.load() >= (for_brief ? kLongTurnForBrief : kLongTurn);
  }

  // Of the runners that have nothing to do, one waits for the next timed task.
  void Sleep(std::unique_lock<std::mutex>& lock) {
    if (has_timekeeper_ || timed_.empty() || finishing_) {
      ++idle_runners_;
      for_idle_.wait(lock);
      --idle_runners_;
      return;
    }
    has_timekeeper_ = true;
    for_timekeeper_.wait_until(lock, next_due_.load());
    has_timekeeper_ = false;
  }

  void RunRunner() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      QueueDueTasks(Now());
      if (queue_.empty()) {
        Sleep(lock);
        continue;
      }
      lock.unlock();
      arena_.execute([this] { RunQueue(); });
      lock.lock();
    }
  }

  void RunQueue() {
    std::unique_lock lock(mutex_);
    for (Time now = Now(); QueueDueTasks(now), !queue_.empty(); now = Now()) {
      Job job = Begin(now, /*on_overflow_thread=*/false);
      const bool needs_help = job.second->brief
                                  ? !queue_.empty() && now >= queue_.front().since + kGrace
                                  : !queue_.empty() || (!timed_.empty() && !has_timekeeper_);
      if (needs_help) WakeRunner();
      Run(std::move(job), lock);
    }
  }

  void RunWatchdog() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      watchdog_due_ = Inspect(Now());
      if (watchdog_due_ == Time::max()) {
        for_watchdog_.wait(lock);
      } else {
        for_watchdog_.wait_until(lock, watchdog_due_);
      }
    }
  }

  // Needs `mutex_`. Finds threads for the tasks that have waited, and returns when to look again.
  Time Inspect(Time now) {
    QueueDueTasks(now - kGrace);
    is_blocked_ = IsBlocked(now);
    if (!queue_.empty() && now >= queue_.front().since + kGrace) {
      if (is_blocked_ && StartOverflowThread(now)) return now + kGrace;
      WakeRunner();  // a brief task has proved not to be
      return now + kLongTurnForBrief;
    }
    if (is_blocked_) {
      const Time next = queue_.empty() ? next_due_.load() : queue_.front().since;
      return std::clamp<Time>(next, now - kGrace, now + kLongTurn) + kGrace;
    }
    const bool is_alert = now < alert_until_ || !std::ranges::all_of(turns_, &Turn::brief);
    if (is_alert) return now + kLongTurnForBrief;
    // One task alone holds up no other.
    return turns_.size() + queue_.size() + timed_.size() <= 1 ? Time::max() : now + kLongTurn;
  }

  // Needs `mutex_`. False if all are busy.
  bool StartOverflowThread(Time now) {
    const auto idle = std::ranges::find(overflow_threads_, false, &OverflowThread::busy);
    if (idle == overflow_threads_.end() && std::ssize(overflow_threads_) == max_overflow_threads_)
      return false;
    OverflowThread& overflow =
        idle == overflow_threads_.end() ? overflow_threads_.emplace_back() : *idle;
    for (Turn& turn : turns_) {
      if (IsLong(turn, now) && !turn.displaced.exchange(true)) ++displaced_turns_;
    }
    overflow.busy = true;
    overflow.thread.RunSoon(
        [this, &overflow, job = Begin(now, /*on_overflow_thread=*/true)]() mutable {
          overflow.arena.execute([&] { Serve(overflow, std::exchange(job, {})); });
        });
    return true;
  }

  void Serve(OverflowThread& overflow, Job first) {
    std::unique_lock lock(mutex_);
    Run(std::exchange(first, {}), lock);
    // Leaving a new task to the arena for a moment lets a large world go back to all its threads.
    while (!queue_.empty() && Now() >= queue_.front().since + kGrace && IsBlocked(Now())) {
      Run(Begin(Now(), /*on_overflow_thread=*/true), lock);
    }
    overflow.busy = false;
  }

  const int threads_, max_overflow_threads_;
  tbb::global_control parallelism_;
  tbb::task_arena arena_;
  std::atomic<size_t> waiting_ = 0;           // the length of `queue_`
  std::atomic<Time> next_due_ = Time::max();  // of `timed_`
  std::atomic<uint64_t> displaced_turns_ = 0;

  std::mutex mutex_;
  std::condition_variable for_idle_, for_timekeeper_, for_watchdog_, finished_;
  std::deque<Waiting> queue_;
  std::multimap<Time, Waiting> timed_;
  std::list<Turn> turns_;
  std::vector<std::thread> runners_;
  int idle_runners_ = 0;  // besides the timekeeper
  bool has_timekeeper_ = false;
  std::deque<OverflowThread> overflow_threads_;
  Time alert_until_, watchdog_due_;
  bool is_blocked_ = false;  // when the watchdog last looked
  bool finishing_ = false, stopping_ = false;
  std::thread watchdog_;
};

Scheduler::Scheduler(int threads, int max_overflow_threads)
    : impl_(std::make_unique<Impl>(threads, max_overflow_threads)) {}

Scheduler::~Scheduler() { impl_->Finish(); }

void Scheduler::Post(std::function<void()> task) { impl_->Post(std::move(task)); }

void Scheduler::PostAt(Time time, bool brief, std::function<void()> task) {
  impl_->PostAt(time, brief, std::move(task));
}

bool Scheduler::TakeAnotherTurn() {
  TAUT_ASSERT(this_turn != nullptr);
  const Time now = Now();
  if (this_turn->brief || impl_->HasWaitingTasks(now)) return false;
  if (this_turn->on_overflow_thread) return now - this_turn->began.load() < kLongTurn;
  this_turn->began = now;
  this_turn->displaced = false;
  return true;
}

uint64_t Scheduler::displaced_turns() const { return impl_->displaced_turns(); }

int Scheduler::DefaultThreads() {
  return std::min(ThreadsWithin(ReadCgroupLimits(), tbb::info::default_concurrency()), kMaxThreads);
}

}  // namespace taut::scheduler
