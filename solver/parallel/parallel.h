// The solver's only door to oneTBB. How work is split here must never reach a result.
#ifndef TAUT_SOLVER_PARALLEL_PARALLEL_H_
#define TAUT_SOLVER_PARALLEL_PARALLEL_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"

namespace taut {

// Covers [0, count) with calls of work(begin, end), each of about `grain` items or more, in the
// standard floating-point environment.
void ParallelFor(uint32_t count, uint32_t grain, absl::FunctionRef<void(uint32_t, uint32_t)> work);

// The same for tasks of equal size that are run again and again: a thread tends to get the same
// ones each time, and finds their data in its cache.
void ParallelForEven(uint32_t count, absl::FunctionRef<void(uint32_t, uint32_t)> work);

// Threads of the current arena have indices below WorkerCount().
uint32_t WorkerCount();
uint32_t WorkerIndex();

// One T for each thread of the arena. A task may not hold its T across a nested ParallelFor.
template <typename T>
class PerWorker {
 public:
  struct alignas(128) Entry : T {};

  // Before each parallel use, since a world may move between arenas.
  void Prepare() { entries_.resize(std::max<size_t>(entries_.size(), WorkerCount())); }
  T& local() { return entries_[WorkerIndex()]; }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }

 private:
  std::vector<Entry> entries_;
};

// Moves what the workers gathered into `all`, in an order that depends on timing.
template <typename T, typename Item>
void Collect(PerWorker<T>& workers, std::vector<Item> T::*list, std::vector<Item>& all) {
  all.clear();
  for (T& worker : workers) {
    all.insert(all.end(), (worker.*list).begin(), (worker.*list).end());
    (worker.*list).clear();
  }
}

}  // namespace taut

#endif  // TAUT_SOLVER_PARALLEL_PARALLEL_H_
