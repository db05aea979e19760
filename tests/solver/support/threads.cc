#include "tests/solver/support/threads.h"

#ifndef __EMSCRIPTEN__
#include "oneapi/tbb/global_control.h"
#include "oneapi/tbb/task_arena.h"
#endif

namespace taut::testing {

void WithThreads([[maybe_unused]] int threads, const std::function<void()>& work) {
#ifdef __EMSCRIPTEN__
  work();
#else
  const tbb::global_control control(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute(work);
#endif
}

}  // namespace taut::testing
