#ifndef TAUT_SERVER_SCHEDULER_SCHEDULER_H_
#define TAUT_SERVER_SCHEDULER_SCHEDULER_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "server/base/clock.h"

namespace taut::scheduler {

// The one oneTBB arena in which all worlds take turns. A process has one scheduler at a time.
//
// A tick keeps its thread to its end, so a few long ones could hold every thread. A turn that has
// lasted kLongTurn therefore stops counting: waiting tasks get overflow threads, on which their
// loops are not parallel, and the kernel shares out the cores.
class Scheduler {
 public:
  // Apart from the overflow threads, tasks and the parallel loops in them run on exactly `threads`
  // threads, however many cores there are.
  explicit Scheduler(int threads, int max_overflow_threads = 0);
  // Waits for every task, including those that tasks post meanwhile, but not for those of PostAt.
  ~Scheduler();

  // Tasks begin in order. While one waits for a parallel loop of its own, its thread takes up no
  // other task's work.
  void Post(std::function<void()> task);
  // The same, once `time` has come. Tasks that expect to take under kBriefTurn share one thread's
  // waking, which costs more than they do.
  void PostAt(Time time, bool brief, std::function<void()> task);
  // For a task that has more to do. If this is false, it should post the rest and return.
  bool TakeAnotherTurn();
  // How many long turns have had other tasks run beside them on an overflow thread.
  uint64_t displaced_turns() const;

  // One for each core that this process may use, by its affinity and its cgroup's quota.
  static int DefaultThreads();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace taut::scheduler

#endif  // TAUT_SERVER_SCHEDULER_SCHEDULER_H_
