#ifndef TAUT_SERVER_HOST_SCHEDULER_H_
#define TAUT_SERVER_HOST_SCHEDULER_H_

#include <functional>
#include <memory>

namespace taut::host {

// The one oneTBB arena in which all worlds run. A process has one scheduler at a time.
class Scheduler {
 public:
  // Tasks, and the parallel loops in them, run on exactly `threads` threads, however many cores
  // there are.
  explicit Scheduler(int threads);
  // Waits for every task, including those that tasks post meanwhile.
  ~Scheduler();

  // While `task` waits for a parallel loop of its own, its thread takes up no other task's work.
  void Post(std::function<void()> task);
  // Whether a posted task has no thread yet. A long task gives way when it sees this.
  bool HasWaitingTasks() const;

  // One for each core that this process may use.
  static int DefaultThreads();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_SCHEDULER_H_
