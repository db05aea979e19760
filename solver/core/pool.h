#ifndef TAUT_SOLVER_CORE_POOL_H_
#define TAUT_SOLVER_CORE_POOL_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "solver/core/prefetch.h"
#include "solver/core/tracked_array.h"
#include "taut/assert.h"

namespace taut {

// Items in reusable slots. Which slot an item gets depends on history, so no result may depend on
// it. A free slot holds a default item.
template <typename T>
class Pool {
 public:
  uint32_t count() const { return items_.size() - free_.size(); }
  uint32_t slots() const { return items_.size(); }
  const T* data() const { return items_.data(); }
  const T& operator[](uint32_t slot) const { return items_[slot]; }
  T& Edit(uint32_t slot) { return items_.Edit(slot); }

  // Returns how many of them will need new slots.
  size_t ReserveMore(size_t count) {
    count -= std::min<size_t>(count, free_.size());
    items_.ReserveMore(count);
    return count;
  }

  uint32_t Add(const T& item) {
    if (free_.empty()) {
      items_.PushBack(item);
      return items_.size() - 1;
    }
    constexpr size_t kAhead = 8;
    if (free_.size() > kAhead) Prefetch(items_[free_[free_.size() - kAhead]]);
    const uint32_t slot = free_.PopBack();
    items_.Edit(slot) = item;
    return slot;
  }

  void Remove(uint32_t slot) {
    TAUT_ASSERT(count() > 0);
    items_.Edit(slot) = T{};
    free_.PushBack(slot);
  }

  void Visit(auto&& visit) {
    visit(items_);
    visit(free_);
  }

 private:
  TrackedArray<T> items_;
  TrackedArray<uint32_t> free_;
};

// A set of slots that lists its members, in the order they joined.
class SlotSet {
 public:
  const TrackedArray<uint32_t>& members() const { return members_; }
  bool Contains(uint32_t slot) const { return slot < flags_.size() && flags_[slot] != 0; }

  void Insert(uint32_t slot) {
    if (Contains(slot)) return;
    if (slot >= flags_.size()) flags_.Resize(slot + 1);
    flags_.Edit(slot) = 1;
    members_.PushBack(slot);
  }

  void Clear() {
    for (const uint32_t slot : members_) flags_.Edit(slot) = 0;
    members_.Resize(0);
  }

  void Visit(auto&& visit) {
    visit(flags_);
    visit(members_);
  }

 private:
  TrackedArray<uint8_t> flags_;
  TrackedArray<uint32_t> members_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_POOL_H_
