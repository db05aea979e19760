#ifndef TAUT_SERVER_BASE_TASK_THREAD_H_
#define TAUT_SERVER_BASE_TASK_THREAD_H_

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include "server/base/clock.h"

namespace taut {

// A thread that runs tasks in order of their times, and sleeps between them.
class TaskThread {
 public:
  TaskThread();
  ~TaskThread() { Stop(); }

  void RunAt(Time time, std::function<void()> task);
  void RunSoon(std::function<void()> task);
  // Lowers the thread's priority, so that ticks come first where every core is busy.
  void LowerPriority();
  // Runs the tasks that are due and ends the thread. All others, now and later, never run.
  void Stop();

 private:
  void Loop();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<Time, std::function<void()>> tasks_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace taut

#endif  // TAUT_SERVER_BASE_TASK_THREAD_H_
