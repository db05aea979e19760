#ifndef TAUT_SOLVER_HISTORY_RING_H_
#define TAUT_SOLVER_HISTORY_RING_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "solver/core/hints.h"

namespace taut {

// A queue that, unlike std::deque, allocates nothing while it is empty or keeps its length.
template <typename T>
class Ring {
 public:
  uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const T& operator[](uint32_t index) const { return items_[PlaceOf(index)]; }
  T& operator[](uint32_t index) { return items_[PlaceOf(index)]; }
  const T& back() const { return (*this)[size_ - 1]; }

  // The new item holds whatever last had its place.
  T& Append() {
    if (size_ == items_.size()) Grow();
    return items_[PlaceOf(size_++)];
  }
  void PrefetchAppend() const {
    if (size_ == items_.size()) return;
    const T* item = &(*this)[size_];
    TAUT_PREFETCH(item, /*for_writing=*/1);
    TAUT_PREFETCH(item + 1, 1);  // where it ends
  }
  void PopBack() { --size_; }
  void PopFront() {
    first_ = PlaceOf(1);
    --size_;
  }

 private:
  uint32_t PlaceOf(uint32_t index) const {
    const uint32_t place = first_ + index;
    return place < items_.size() ? place : place - items_.size();
  }

  void Grow() {
    std::vector<T> larger(size_ + size_ / 2 + 2);
    for (uint32_t i = 0; i < size_; ++i) larger[i] = std::move(items_[PlaceOf(i)]);
    items_ = std::move(larger);
    first_ = 0;
  }

  std::vector<T> items_;
  uint32_t first_ = 0, size_ = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_HISTORY_RING_H_
