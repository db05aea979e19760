#ifndef TAUT_TESTS_SOLVER_SUPPORT_THREADS_H_
#define TAUT_TESTS_SOLVER_SUPPORT_THREADS_H_

#include <functional>

namespace taut::testing {

// Runs `work` in an arena of that many threads, even on a machine with fewer cores.
void WithThreads(int threads, const std::function<void()>& work);

}  // namespace taut::testing

#endif  // TAUT_TESTS_SOLVER_SUPPORT_THREADS_H_
