// A walk down a tree of boxes. Of a node's children the nearest comes first, since a hit there may
// rule out the others. They are never sorted, since most walks take only one or two of them.
#ifndef TAUT_SOLVER_QUERIES_NEAREST_FIRST_H_
#define TAUT_SOLVER_QUERIES_NEAREST_FIRST_H_

#include <array>
#include <bit>
#include <cstdint>

#include "solver/core/float4.h"
#include "solver/core/work_meter.h"

namespace taut {

// The children of one node that the walk has yet to take, in groups of four. Each has a key: how
// soon it begins, with its number in the last three bits.
template <size_t kGroups>
class PendingChildren {
 public:
  PendingChildren() = default;
  PendingChildren(uint32_t parent, const std::array<Float4, kGroups>& entries) : parent_(parent) {
    for (size_t group = 0; group < kGroups; ++group) {
      const auto bits = std::bit_cast<Int4>(Min(entries[group], Splat4(kNever)));
      keys_[group] = std::bit_cast<Float4>((bits & ~kNumberBits) |
                                           (Int4{0, 1, 2, 3} + static_cast<int32_t>(4 * group)));
    }
    FindNearest();
  }

  uint32_t parent() const { return parent_; }
  bool AnyWithin(float limit) const {
    return std::bit_cast<float>(nearest_key() & ~kNumberBits) <= limit;
  }

  // Returns its number.
  uint32_t TakeNearest() {
    const uint32_t number = nearest_key() & kNumberBits;
    for (Float4& keys : keys_) keys = Max(Blend(keys == nearest_, Splat4(kNever), Float4{}), keys);
    FindNearest();
    return number;
  }

 private:
  static constexpr int32_t kNumberBits = 7;
  static constexpr float kNever = 1e38F;
  static_assert(4 * kGroups <= kNumberBits + 1);

  int32_t nearest_key() const { return std::bit_cast<Int4>(nearest_)[0]; }
  void FindNearest() {
    nearest_ = MinAcross(kGroups == 1 ? keys_[0] : Min(keys_.front(), keys_.back()));
  }

  std::array<Float4, kGroups> keys_;
  Float4 nearest_;  // the least, in every lane
  uint32_t parent_;
};

// Calls visit(link) for each leaf that begins within `limit`, which a visit may lower. A Tree has:
//   kMaxDepth
//   IsLeaf(link)
//   Entries(link), an array with a probe's answer for each four of a node's children
//   Child(link, number)
template <typename Tree>
void WalkNearestFirst(const Tree& tree, uint32_t link, const float& limit, auto&& visit) {
  using Pending = PendingChildren<std::tuple_size_v<decltype(tree.Entries(link))>>;
  std::array<Pending, Tree::kMaxDepth + 1> stack;
  size_t size = 0;
  const auto descend = [&](Pending pending) {
    link = tree.Child(pending.parent(), pending.TakeNearest());
    stack[size] = pending;
    size += pending.AnyWithin(limit) ? 1 : 0;
  };
  while (true) {
    if (tree.IsLeaf(link)) {
      visit(link);
    } else if (const Pending children(link, tree.Entries(link)); children.AnyWithin(limit)) {
      descend(children);
      continue;
    }
    SpendWork(3);
    while (size > 0 && !stack[size - 1].AnyWithin(limit)) --size;
    if (size == 0) return;
    descend(stack[--size]);
  }
}

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_NEAREST_FIRST_H_
