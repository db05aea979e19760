#include "server/scheduler/scheduler.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "oneapi/tbb/global_control.h"
#include "oneapi/tbb/info.h"
#include "oneapi/tbb/task_arena.h"
#include "server/base/task_thread.h"
#include "server/scheduler/limits.h"
#include "server/scheduler/machine.h"
#include "taut/assert.h"

namespace taut::scheduler {
namespace {

// The watchdog polls, since telling it of every task would cost a switch of threads for each.
constexpr std::chrono::milliseconds kPollInterval(10);
constexpr int kPollsBeforeSleep = 10;
// The arena gets this long to take a task itself.
constexpr std::chrono::milliseconds kGrace(1);

struct Turn {
  std::atomic<Time> began;
  bool on_overflow_thread = false;
  std::atomic<bool> displaced = false;
};

thread_local Turn* this_turn = nullptr;

}  // namespace

class Scheduler::Impl {
 public:
  // oneTBB's limit counts one thread of the program's own. None joins this arena, so workers fill
  // every slot.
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
    finished_.wait(lock, [&] { return queue_.empty() && turns_.empty() && arena_tasks_ == 0; });
    stopping_ = true;
    lock.unlock();
    posted_.notify_one();
    watchdog_.join();
    for (OverflowThread& overflow : overflow_threads_) overflow.thread.Stop();
  }

  void Post(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    queue_.push_back({std::move(task), Now()});
    waiting_ = queue_.size();
    quiet_polls_ = 0;
    if (std::exchange(watchdog_wants_notice_, false)) posted_.notify_one();
    // When an overflow thread takes a task, its arena task is left over, and can take this one.
    if (arena_tasks_ >= queue_.size()) return;
    ++arena_tasks_;
    lock.unlock();
    arena_.enqueue([this] { RunInArena(); });
  }

  bool has_waiting_tasks() const { return waiting_ > 0; }
  uint64_t displaced_turns() const { return displaced_turns_; }

 private:
  struct Waiting {
    std::function<void()> task;
    Time since;
  };
  struct OverflowThread {
    tbb::task_arena arena{1};
    bool busy = false;
    TaskThread thread;
  };
  using Job = std::pair<std::function<void()>, std::list<Turn>::iterator>;

  // These three need `mutex_`.
  Job Begin(bool on_overflow_thread) {
    Job job(std::move(queue_.front().task), turns_.emplace(turns_.end()));
    job.second->began = Now();
    job.second->on_overflow_thread = on_overflow_thread;
    queue_.pop_front();
    waiting_ = queue_.size();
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

  // Whether some turns are long, and the others are too few to use every thread.
  bool IsBlocked(Time now) const {
    const auto long_turns = std::ranges::count_if(
        turns_, [&](const Turn& turn) { return now - turn.began.load() >= kLongTurn; });
    return long_turns > 0 && std::ssize(turns_) - long_turns < threads_;
  }

  void RunInArena() {
    std::unique_lock lock(mutex_);
    TAUT_ASSERT(arena_tasks_ > 0);
    --arena_tasks_;
    if (queue_.empty()) return finished_.notify_all();
    Run(Begin(/*on_overflow_thread=*/false), lock);
  }

  void RunWatchdog() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      const Time now = Now();
      const bool blocked = IsBlocked(now);
      watchdog_wants_notice_ = false;
      if (blocked && !queue_.empty()) {
        const Time due = queue_.front().since + kGrace;
        if (now < due) {
          posted_.wait_until(lock, due);
        } else if (!StartOverflowThread(now)) {
          posted_.wait_for(lock, kPollInterval);
        }
      } else if (queue_.empty() && ++quiet_polls_ > kPollsBeforeSleep) {
        watchdog_wants_notice_ = true;
        posted_.wait(lock);
      } else {
        watchdog_wants_notice_ = blocked;
        posted_.wait_for(lock, kPollInterval);
      }
    }
  }

  // Needs `mutex_`. False if all are busy.
  bool StartOverflowThread(Time now) {
    const auto idle = std::ranges::find(overflow_threads_, false, &OverflowThread::busy);
    if (idle == overflow_threads_.end() && std::ssize(overflow_threads_) == max_overflow_threads_)
      return false;
    OverflowThread& overflow =
        idle == overflow_threads_.end() ? overflow_threads_.emplace_back() : *idle;
    for (Turn& turn : turns_) {
      if (now - turn.began.load() >= kLongTurn && !turn.displaced.exchange(true))
        ++displaced_turns_;
    }
    overflow.busy = true;
    overflow.thread.RunSoon([this, &overflow, job = Begin(/*on_overflow_thread=*/true)]() mutable {
      overflow.arena.execute([&] { Serve(overflow, std::exchange(job, {})); });
    });
    return true;
  }

  void Serve(OverflowThread& overflow, Job first) {
    std::unique_lock lock(mutex_);
    Run(std::exchange(first, {}), lock);
    // Leaving a new task to the arena for a moment lets a large world go back to all its threads.
    while (!queue_.empty() && Now() >= queue_.front().since + kGrace && IsBlocked(Now())) {
      Run(Begin(/*on_overflow_thread=*/true), lock);
    }
    overflow.busy = false;
  }

  const int threads_, max_overflow_threads_;
  tbb::global_control parallelism_;
  tbb::task_arena arena_;
  std::atomic<size_t> waiting_ = 0;  // the length of `queue_`
  std::atomic<uint64_t> displaced_turns_ = 0;

  std::mutex mutex_;
  std::condition_variable posted_, finished_;
  std::deque<Waiting> queue_;
  size_t arena_tasks_ = 0;  // in the arena: each lets a worker take the first of `queue_`
  std::list<Turn> turns_;
  std::deque<OverflowThread> overflow_threads_;
  int quiet_polls_ = 0;
  bool watchdog_wants_notice_ = false;
  bool stopping_ = false;
  std::thread watchdog_;
};

Scheduler::Scheduler(int threads, int max_overflow_threads)
    : impl_(std::make_unique<Impl>(threads, max_overflow_threads)) {}

Scheduler::~Scheduler() { impl_->Finish(); }

void Scheduler::Post(std::function<void()> task) { impl_->Post(std::move(task)); }

bool Scheduler::TakeAnotherTurn() {
  TAUT_ASSERT(this_turn != nullptr);
  if (impl_->has_waiting_tasks()) return false;
  if (this_turn->on_overflow_thread) return Now() - this_turn->began.load() < kLongTurn;
  this_turn->began = Now();
  this_turn->displaced = false;
  return true;
}

uint64_t Scheduler::displaced_turns() const { return impl_->displaced_turns(); }

int Scheduler::DefaultThreads() {
  return std::min(ThreadsWithin(ReadCgroupLimits(), tbb::info::default_concurrency()), kMaxThreads);
}

}  // namespace taut::scheduler
