#include "server/host/scheduler.h"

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
#include "server/host/limits.h"
#include "server/host/machine.h"
#include "server/host/task_thread.h"

namespace taut::host {
namespace {

// The lookout polls, since telling it of every task would cost a switch of threads for each.
constexpr std::chrono::milliseconds kPollInterval(10);
constexpr int kPollsBeforeSleep = 10;
// The arena gets this long to take a task itself.
constexpr std::chrono::milliseconds kGrace(1);

struct Turn {
  std::atomic<Time> began;
  bool on_spare = false;
  std::atomic<bool> displaced = false;
};

thread_local Turn* this_turn = nullptr;

}  // namespace

class Scheduler::Parts {
 public:
  // oneTBB's limit counts one thread of the program's own. None joins this arena, so workers fill
  // every slot.
  Parts(int threads, int max_spares)
      : threads_(threads),
        max_spares_(max_spares),
        parallelism_(tbb::global_control::max_allowed_parallelism, threads + 1),
        arena_(threads, /*reserved_for_masters=*/0) {
    arena_.initialize();
    lookout_ = std::thread([this] { LookOut(); });
  }
  Parts(const Parts&) = delete;

  void Finish() {
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [&] { return queue_.empty() && turns_.empty() && tickets_ == 0; });
    stopping_ = true;
    lock.unlock();
    posted_.notify_one();
    lookout_.join();
    for (Spare& spare : spares_) spare.thread.Stop();
  }

  void Post(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    queue_.push_back({std::move(task), Now()});
    waiting_ = queue_.size();
    quiet_polls_ = 0;
    if (std::exchange(lookout_listens_, false)) posted_.notify_one();
    // A task that a spare took left its ticket behind.
    if (tickets_ >= queue_.size()) return;
    ++tickets_;
    lock.unlock();
    arena_.enqueue([this] { RedeemTicket(); });
  }

  bool has_waiting_tasks() const { return waiting_ > 0; }
  uint64_t displaced_turns() const { return displaced_turns_; }

 private:
  struct Waiting {
    std::function<void()> task;
    Time since;
  };
  struct Spare {
    tbb::task_arena arena{1};
    bool busy = false;
    TaskThread thread;
  };
  using Job = std::pair<std::function<void()>, std::list<Turn>::iterator>;

  // These three need `mutex_`.
  Job Begin(bool on_spare) {
    Job job(std::move(queue_.front().task), turns_.emplace(turns_.end()));
    job.second->began = Now();
    job.second->on_spare = on_spare;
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

  void RedeemTicket() {
    std::unique_lock lock(mutex_);
    --tickets_;
    if (queue_.empty()) return finished_.notify_all();
    Run(Begin(/*on_spare=*/false), lock);
  }

  void LookOut() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      const Time now = Now();
      const bool blocked = IsBlocked(now);
      lookout_listens_ = false;
      if (blocked && !queue_.empty()) {
        const Time due = queue_.front().since + kGrace;
        if (now < due) {
          posted_.wait_until(lock, due);
        } else if (!StartSpare(now)) {
          posted_.wait_for(lock, kPollInterval);
        }
      } else if (queue_.empty() && ++quiet_polls_ > kPollsBeforeSleep) {
        lookout_listens_ = true;
        posted_.wait(lock);
      } else {
        lookout_listens_ = blocked;
        posted_.wait_for(lock, kPollInterval);
      }
    }
  }

  // Needs `mutex_`. False if all are busy.
  bool StartSpare(Time now) {
    const auto idle = std::ranges::find(spares_, false, &Spare::busy);
    if (idle == spares_.end() && std::ssize(spares_) == max_spares_) return false;
    Spare& spare = idle == spares_.end() ? spares_.emplace_back() : *idle;
    for (Turn& turn : turns_) {
      if (now - turn.began.load() >= kLongTurn && !turn.displaced.exchange(true))
        ++displaced_turns_;
    }
    spare.busy = true;
    spare.thread.RunSoon([this, &spare, job = Begin(/*on_spare=*/true)]() mutable {
      spare.arena.execute([&] { Serve(spare, std::exchange(job, {})); });
    });
    return true;
  }

  void Serve(Spare& spare, Job first) {
    std::unique_lock lock(mutex_);
    Run(std::exchange(first, {}), lock);
    // Leaving a new task to the arena for a moment lets a large world go back to all its threads.
    while (!queue_.empty() && Now() >= queue_.front().since + kGrace && IsBlocked(Now())) {
      Run(Begin(/*on_spare=*/true), lock);
    }
    spare.busy = false;
  }

  const int threads_, max_spares_;
  tbb::global_control parallelism_;
  tbb::task_arena arena_;
  std::atomic<size_t> waiting_ = 0;  // the length of `queue_`
  std::atomic<uint64_t> displaced_turns_ = 0;

  std::mutex mutex_;
  std::condition_variable posted_, finished_;
  std::deque<Waiting> queue_;
  size_t tickets_ = 0;  // in the arena: each lets a worker take the first of `queue_`
  std::list<Turn> turns_;
  std::deque<Spare> spares_;
  int quiet_polls_ = 0;
  bool lookout_listens_ = false;
  bool stopping_ = false;
  std::thread lookout_;
};

Scheduler::Scheduler(int threads, int max_spares)
    : parts_(std::make_unique<Parts>(threads, max_spares)) {}

Scheduler::~Scheduler() { parts_->Finish(); }

void Scheduler::Post(std::function<void()> task) { parts_->Post(std::move(task)); }

bool Scheduler::TakeAnotherTurn() {
  if (parts_->has_waiting_tasks()) return false;
  if (this_turn->on_spare) return Now() - this_turn->began.load() < kLongTurn;
  this_turn->began = Now();
  this_turn->displaced = false;
  return true;
}

uint64_t Scheduler::displaced_turns() const { return parts_->displaced_turns(); }

int Scheduler::DefaultThreads() {
  return std::min(ThreadsWithin(ReadCgroupLimits(), tbb::info::default_concurrency()), kMaxThreads);
}

}  // namespace taut::host
