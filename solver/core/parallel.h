// The solver's only door to oneTBB. How work is split here must never reach a result.
#ifndef TAUT_SOLVER_CORE_PARALLEL_H_
#define TAUT_SOLVER_CORE_PARALLEL_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "taut/assert.h"

namespace taut {

// Covers [0, count) with calls of work(begin, end), each of about `grain` items or more, in the
// standard floating-point environment.
void ParallelFor(uint32_t count, uint32_t grain, absl::FunctionRef<void(uint32_t, uint32_t)> work);

// The same for tasks of equal size that are run again and again: a thread tends to get the same
// ones each time, and finds their data in its cache.
void ParallelForEven(uint32_t count, absl::FunctionRef<void(uint32_t, uint32_t)> work);

// Of the current arena. Its threads have indices below WorkerCount().
uint32_t ThreadCount();
uint32_t WorkerCount();
uint32_t WorkerIndex();

// For work in two passes, where one counts what each task yields and the next writes it in its
// place. There is at most one task for each thread, and each has at least `grain` items.
inline uint32_t TaskCount(size_t items, size_t grain) {
  return std::clamp<size_t>(items / grain, 1, ThreadCount());
}

inline void ForEachTask(uint32_t tasks, absl::FunctionRef<void(uint32_t task)> work) {
  ParallelForEven(tasks, [&](uint32_t begin, uint32_t end) {
    for (uint32_t task = begin; task < end; ++task) work(task);
  });
}

// A task's stretch of an array.
auto ShareOf(auto&& items, uint32_t task, uint32_t tasks) {
  const size_t size = items.size();
  return std::span(items.data() + size * task / tasks, items.data() + size * (task + 1) / tasks);
}

// One T for each thread of the arena. A task may not hold its T across a nested ParallelFor.
template <typename T>
class PerWorker {
 public:
  struct alignas(128) Entry : T {};

  // Before each parallel use, since a world may move between arenas.
  void Prepare() { entries_.resize(std::max<size_t>(entries_.size(), WorkerCount())); }
  T& local() {
    TAUT_ASSERT(WorkerIndex() < entries_.size());  // Prepare came first
    return entries_[WorkerIndex()];
  }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }

 private:
  std::vector<Entry> entries_;
};

// Moves what the workers gathered into `all`, in an order that depends on timing. `list` is a
// member of T, or a function that picks one.
template <typename T, typename Item>
void Collect(PerWorker<T>& workers, auto list, std::vector<Item>& all) {
  all.clear();
  for (T& worker : workers) {
    std::vector<Item>& items = std::invoke(list, worker);
    all.insert(all.end(), items.begin(), items.end());
    items.clear();
  }
}

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_PARALLEL_H_
