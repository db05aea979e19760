// In place of parallel.cc, where there are no threads.
#include "solver/core/parallel.h"
#include "taut/embed/thread_arena.h"

namespace taut {

void ParallelFor(uint32_t count, uint32_t /*grain*/,
                 absl::FunctionRef<void(uint32_t, uint32_t)> work) {
  if (count > 0) work(0, count);
}

void ParallelForEven(uint32_t count, absl::FunctionRef<void(uint32_t, uint32_t)> work) {
  ParallelFor(count, 1, work);
}

uint32_t ThreadCount() { return 1; }
uint32_t WorkerCount() { return 1; }
uint32_t WorkerIndex() { return 0; }

struct ThreadArena::Impl {};
ThreadArena::ThreadArena(uint32_t /*most_threads*/) {}
ThreadArena::~ThreadArena() = default;
void ThreadArena::Run(absl::FunctionRef<void()> work) { work(); }

}  // namespace taut
