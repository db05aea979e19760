#ifndef TAUT_SOLVER_NARROW_PHASE_BOUNDED_LIST_H_
#define TAUT_SOLVER_NARROW_PHASE_BOUNDED_LIST_H_

#include <array>
#include <memory>
#include <type_traits>

#include "taut/assert.h"

namespace taut {

// A list on the stack that, unlike an array of Vec3, costs nothing until it is filled.
template <typename T, int kCapacity>
class BoundedList {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  BoundedList() {}  // NOLINT(modernize-use-equals-default): the union's member stays unset

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool full() const { return size_ == kCapacity; }

  T* begin() { return items_.data(); }
  T* end() { return begin() + size_; }
  const T* begin() const { return items_.data(); }
  const T* end() const { return begin() + size_; }
  T& operator[](int i) {
    TAUT_ASSERT(i >= 0 && i < size_);
    return items_[i];
  }
  const T& operator[](int i) const {
    TAUT_ASSERT(i >= 0 && i < size_);
    return items_[i];
  }

  // Does nothing to a full list.
  void Add(const T& item) {
    if (!full()) std::construct_at(begin() + size_++, item);
  }
  void Clear() { size_ = 0; }
  void Shrink(int size) { size_ = size; }

 private:
  int size_ = 0;
  union {
    std::array<T, kCapacity> items_;
  };
};

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_BOUNDED_LIST_H_
