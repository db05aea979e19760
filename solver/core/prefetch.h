#ifndef TAUT_SOLVER_CORE_PREFETCH_H_
#define TAUT_SOLVER_CORE_PREFETCH_H_

#include <cstddef>

#include "solver/core/hints.h"

namespace taut {

inline constexpr size_t kCacheLine = 64;

// Starts to bring memory into the cache. The address need not be valid.
inline void PrefetchBytes(const void* start, size_t size) {
  for (size_t at = 0; at < size; at += kCacheLine) {
    TAUT_PREFETCH(static_cast<const char*>(start) + at, /*for_writing=*/0);
  }
}

template <typename Record>
void Prefetch(const Record& record) {
  PrefetchBytes(&record, sizeof(Record));
  // It may straddle one more line.
  if constexpr (sizeof(Record) > alignof(Record) && alignof(Record) < kCacheLine) {
    PrefetchBytes(reinterpret_cast<const char*>(&record + 1) - 1, 1);
  }
}

// Calls prefetch(item) for each item of a list, `ahead` items before it calls work(item).
void ForEachPrefetched(auto&& items, size_t ahead, auto&& prefetch, auto&& work) {
  for (size_t i = 0; i < items.size() + ahead; ++i) {
    if (i < items.size()) prefetch(items[i]);
    if (i >= ahead) work(items[i - ahead]);
  }
}

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_PREFETCH_H_
