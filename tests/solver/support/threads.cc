#include "tests/solver/support/threads.h"

#include "oneapi/tbb/global_control.h"
#include "oneapi/tbb/task_arena.h"

namespace taut::testing {

void WithThreads(int threads, const std::function<void()>& work) {
  const tbb::global_control control(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute(work);
}

}  // namespace taut::testing
