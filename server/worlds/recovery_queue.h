#ifndef TAUT_SERVER_WORLDS_RECOVERY_QUEUE_H_
#define TAUT_SERVER_WORLDS_RECOVERY_QUEUE_H_

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>
#include "server/base/clock.h"
#include "server/scheduler/scheduler.h"

namespace taut::worlds {

// The worlds that have yet to be recovered, and the calls that wait for them. Any thread may call.
class RecoveryQueue {
 public:
  // Runs `recover` for each name on the scheduler, a few at a time, so that the ticks of the worlds
  // that are done do not queue behind all the rest.
  void Start(const std::vector<std::string>& names, scheduler::Scheduler& scheduler,
             std::function<void(const std::string& name)> recover);
  // Returns once all are done, or at the deadline.
  void Wait(Time deadline);
  // Starts no more, and resumes every call.
  void Close();

  bool empty() const { return empty_; }
  bool Has(const std::string& name);

  // Runs `resume` when that world is done, or for an empty name when all are, if `owner` still
  // exists. False if there is nothing to wait for.
  bool Defer(const std::string& name, std::weak_ptr<void> owner, std::function<void()> resume);

 private:
  struct Waiter {
    std::weak_ptr<void> owner;
    std::function<void()> resume;
  };
  using Waiters = std::vector<Waiter>;

  void PostNext();  // needs `mutex_`
  void Finish(const std::string& name);
  static void Resume(const Waiters& waiters);

  scheduler::Scheduler* scheduler_ = nullptr;
  std::function<void(const std::string&)> recover_;
  std::atomic<bool> empty_ = true;

  std::mutex mutex_;
  std::condition_variable emptied_;
  std::deque<std::string> unstarted_;
  std::map<std::string, Waiters> unfinished_;
  Waiters waiting_for_all_;
};

}  // namespace taut::worlds

#endif  // TAUT_SERVER_WORLDS_RECOVERY_QUEUE_H_
