#include "server/base/task_thread.h"

#include <sys/resource.h>
#include <unistd.h>

#include <utility>

namespace taut {

TaskThread::TaskThread() : thread_([this] { Loop(); }) {}

void TaskThread::RunAt(Time time, std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  const auto added = tasks_.emplace(time, std::move(task));
  if (added == tasks_.begin()) changed_.notify_one();
}

void TaskThread::RunSoon(std::function<void()> task) { RunAt(Now(), std::move(task)); }

void TaskThread::LowerPriority() {
  constexpr int kNiceness = 5;
  RunSoon([] {
    const pid_t thread = gettid();  // on Linux each thread has a priority of its own
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + kNiceness);
  });
}

void TaskThread::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void TaskThread::Loop() {
  std::unique_lock lock(mutex_);
  while (true) {
    if (!tasks_.empty() && tasks_.begin()->first <= Now()) {
      std::function<void()> task = std::move(tasks_.extract(tasks_.begin()).mapped());
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
    } else if (stopping_) {
      return;
    } else if (tasks_.empty()) {
      changed_.wait(lock);
    } else {
      changed_.wait_until(lock, tasks_.begin()->first);
    }
  }
}

}  // namespace taut
