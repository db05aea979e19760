#include "solver/core/tree_query.h"

#include <bit>

#include "solver/core/dispatch.h"
#include "solver/core/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/core/tree_query.cc"
#include "hwy/foreach_target.h"
#include "solver/core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {
namespace {

using NodeTag = hn::CappedTag<float, TreeNode::kWidth>;

HWY_INLINE auto OverlapAlong(const TreeNode& node, int axis, size_t first, const Aabb& box) {
  const NodeTag d;
  return hn::And(hn::Load(d, &node.min[axis][first]) <= hn::Set(d, Component(box.max, axis)),
                 hn::Load(d, &node.max[axis][first]) >= hn::Set(d, Component(box.min, axis)));
}

// One bit for each child.
HWY_INLINE uint32_t OverlappedChildren(const TreeNode& node, const Aabb& box) {
  uint32_t children = 0;
  for (size_t first = 0; first < TreeNode::kWidth; first += hn::MaxLanes(NodeTag())) {
    const auto overlap =
        hn::And(hn::And(OverlapAlong(node, 0, first, box), OverlapAlong(node, 1, first, box)),
                OverlapAlong(node, 2, first, box));
    std::array<uint8_t, 8> bits = {};
    hn::StoreMaskBits(NodeTag(), overlap, bits.data());
    children |= uint32_t{bits[0]} << first;
  }
  return children;
}

void Query(const BoundsTree& tree, const Aabb& box, std::vector<uint32_t>& items, size_t enough) {
  const Aabb wanted = box;  // a copy stays in registers
  const TreeNode* const nodes = tree.nodes();
  std::array<uint32_t, BoundsTree::kMaxDepth * TreeNode::kWidth> stack;
  stack[0] = tree.root();
  for (size_t size = 1; size > 0;) {
    const TreeNode& node = nodes[stack[--size]];
    uint32_t bits = OverlappedChildren(node, wanted);
    if (node.leaf) {
      for (; bits != 0; bits &= bits - 1) items.push_back(node.children[std::countr_zero(bits)]);
      if (items.size() >= enough) return;
    } else {
      for (; bits != 0; bits &= bits - 1) {
        stack[size] = node.children[std::countr_zero(bits)];
        Prefetch(nodes[stack[size++]]);
      }
    }
  }
}

}  // namespace
}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace taut {

TreeQuery GetTreeQuery(SimdLevel level) { return TreeQuery(TAUT_FOR_SIMD_LEVEL(level, Query)); }

}  // namespace taut
#endif
