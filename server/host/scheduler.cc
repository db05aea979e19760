#include "server/host/scheduler.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "oneapi/tbb/global_control.h"
#include "oneapi/tbb/info.h"
#include "oneapi/tbb/task_arena.h"
#include "server/host/limits.h"

namespace taut::host {

struct Scheduler::Parts {
  // oneTBB's limit counts one thread of the program's own. None joins this arena, so workers fill
  // every slot.
  explicit Parts(int threads)
      : parallelism(tbb::global_control::max_allowed_parallelism, threads + 1),
        arena(threads, /*reserved_for_masters=*/0) {}

  tbb::global_control parallelism;
  tbb::task_arena arena;
  std::atomic<int> waiting = 0;

  std::mutex mutex;
  std::condition_variable all_finished;
  int unfinished = 0;
};

Scheduler::Scheduler(int threads) : parts_(std::make_unique<Parts>(threads)) {
  parts_->arena.initialize();
}

Scheduler::~Scheduler() {
  std::unique_lock lock(parts_->mutex);
  parts_->all_finished.wait(lock, [&] { return parts_->unfinished == 0; });
}

void Scheduler::Post(std::function<void()> task) {
  Parts& parts = *parts_;
  {
    const std::lock_guard lock(parts.mutex);
    ++parts.unfinished;
  }
  ++parts.waiting;
  // Held by pointer so that what the task owns is gone before it counts as finished.
  auto held = std::make_shared<std::function<void()>>(std::move(task));
  parts.arena.enqueue([&parts, held] {
    --parts.waiting;
    tbb::this_task_arena::isolate(*held);
    *held = nullptr;
    const std::lock_guard lock(parts.mutex);
    if (--parts.unfinished == 0) parts.all_finished.notify_all();
  });
}

bool Scheduler::HasWaitingTasks() const { return parts_->waiting > 0; }

int Scheduler::DefaultThreads() { return std::min(tbb::info::default_concurrency(), kMaxThreads); }

}  // namespace taut::host
