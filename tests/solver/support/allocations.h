#ifndef TAUT_TESTS_SOLVER_SUPPORT_ALLOCATIONS_H_
#define TAUT_TESTS_SOLVER_SUPPORT_ALLOCATIONS_H_

#include <cstdint>

namespace taut::testing {

// Calls of operator new so far, on all threads. A program that links this has its operator new.
uint64_t AllocationCount();

}  // namespace taut::testing

#endif  // TAUT_TESTS_SOLVER_SUPPORT_ALLOCATIONS_H_
