#include "solver/core/tree_query.h"

#include <array>

#include "solver/core/dispatch.h"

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

// Lists the children whose boxes overlap `box`, and returns how many they are. It writes all
// kWidth places, which leaves no branch to mispredict.
HWY_INLINE size_t ListOverlapped(const TreeNode& node, const Aabb& box, uint32_t* children) {
  const hn::RebindToUnsigned<NodeTag> d;
  size_t count = 0;
  for (size_t first = 0; first < TreeNode::kWidth; first += hn::MaxLanes(d)) {
    const auto overlap = hn::RebindMask(
        d, hn::And(hn::And(OverlapAlong(node, 0, first, box), OverlapAlong(node, 1, first, box)),
                   OverlapAlong(node, 2, first, box)));
    hn::StoreU(hn::Compress(hn::Load(d, &node.children[first]), overlap), d, children + count);
    count += hn::CountTrue(d, overlap);
  }
  return count;
}

// Breadth first, so that one node need not wait for the last. Past kBreadth nodes it goes on depth
// first, which needs little room.
void Query(const BoundsTree& tree, const Aabb& box, std::vector<uint32_t>& items, size_t enough) {
  constexpr size_t kBreadth = 128, kBatch = 64;
  const Aabb wanted = box;  // a copy stays in registers
  const TreeNode* const nodes = tree.nodes();
  std::array<uint32_t, kBreadth + BoundsTree::kMaxDepth * TreeNode::kWidth> queue;
  std::array<uint32_t, kBatch + TreeNode::kWidth> found;
  queue[0] = tree.root();
  for (size_t first = 0, end = 1; first < end && items.size() < enough;) {
    size_t count = 0;
    while (first < end && count < kBatch) {
      const TreeNode& node = nodes[queue[end < kBreadth ? first++ : --end]];
      if (node.leaf) {
        count += ListOverlapped(node, wanted, &found[count]);
      } else {
        end += ListOverlapped(node, wanted, &queue[end]);
      }
    }
    items.insert(items.end(), found.begin(), found.begin() + count);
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
