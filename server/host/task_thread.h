#ifndef TAUT_SERVER_HOST_TASK_THREAD_H_
#define TAUT_SERVER_HOST_TASK_THREAD_H_

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

namespace taut::host {

using Time = std::chrono::steady_clock::time_point;
inline Time Now() { return std::chrono::steady_clock::now(); }

// A thread that runs tasks in order of their times, and sleeps between them.
class TaskThread {
 public:
  TaskThread();
  ~TaskThread() { Stop(); }

  void RunAt(Time time, std::function<void()> task);
  void RunSoon(std::function<void()> task);
  // Lowers the thread's priority, so that ticks come first where every core is busy.
  void GiveWayToTicks();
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

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_TASK_THREAD_H_
