#include "solver/core/parallel.h"

#include "oneapi/tbb/blocked_range.h"
#include "oneapi/tbb/info.h"
#include "oneapi/tbb/parallel_for.h"
#include "oneapi/tbb/partitioner.h"
#include "oneapi/tbb/task_arena.h"
#include "solver/core/work_meter.h"
#include "taut/embed/float_environment.h"
#include "taut/embed/thread_arena.h"

namespace taut {
namespace {

template <typename Partitioner>
void Run(uint32_t count, uint32_t grain, absl::FunctionRef<void(uint32_t, uint32_t)> work) {
  if (count == 0) return;
  if (count <= grain || ThreadCount() == 1) return work(0, count);
  // Isolated, so that cancelling the caller's own task group cannot leave a tick half done.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  WorkMeter* const meter = local_work.meter;
  tbb::parallel_for(
      tbb::blocked_range<uint32_t>(0, count, grain),
      [&](const tbb::blocked_range<uint32_t>& range) {
        const StandardFloatEnvironment environment;
        RunOnMeter(meter, [&] { work(range.begin(), range.end()); });
      },
      Partitioner(), context);
}

}  // namespace

void ParallelFor(uint32_t count, uint32_t grain, absl::FunctionRef<void(uint32_t, uint32_t)> work) {
  Run<tbb::simple_partitioner>(count, grain, work);
}

void ParallelForEven(uint32_t count, absl::FunctionRef<void(uint32_t, uint32_t)> work) {
  Run<tbb::static_partitioner>(count, 1, work);
}

uint32_t ThreadCount() { return tbb::this_task_arena::max_concurrency(); }

// An arena of one thread still has two slots.
uint32_t WorkerCount() { return std::max(2U, ThreadCount()); }

// A thread that has not yet used oneTBB has a negative index, and will get slot 0 of its own arena.
uint32_t WorkerIndex() { return std::max(0, tbb::this_task_arena::current_thread_index()); }

struct ThreadArena::Impl {
  tbb::task_arena arena;
};

ThreadArena::ThreadArena(uint32_t most_threads) : impl_(std::make_unique<Impl>()) {
  const uint32_t all = tbb::info::default_concurrency();
  impl_->arena.initialize(most_threads == 0 ? all : std::min(most_threads, all));
}

ThreadArena::~ThreadArena() = default;

void ThreadArena::Run(absl::FunctionRef<void()> work) { impl_->arena.execute(work); }

}  // namespace taut
