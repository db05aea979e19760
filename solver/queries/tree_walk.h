#ifndef TAUT_SOLVER_QUERIES_TREE_WALK_H_
#define TAUT_SOLVER_QUERIES_TREE_WALK_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "solver/core/bounds_tree.h"
#include "solver/queries/nearest_first.h"
#include "solver/queries/probes.h"

namespace taut {

// Of a body's size: more than the rounding of its bounds, and than a hull's planes stand out.
inline constexpr float kBoundsError = 1e-5F;

// As WalkNearestFirst takes it.
template <typename Probe>
struct ProbedBoundsTree {
  static constexpr int kMaxDepth = BoundsTree::kMaxDepth;
  static constexpr uint32_t kItem = 1U << 31;
  static_assert(offsetof(TreeNode, min) == 0 && offsetof(TreeNode, max) == sizeof(TreeNode::min));

  static bool IsLeaf(uint32_t link) { return (link & kItem) != 0; }
  [[gnu::always_inline]] std::array<Float4, TreeNode::kWidth / 4> Entries(uint32_t link) const {
    const auto* rows = reinterpret_cast<const std::byte*>(nodes + link);
    constexpr size_t kStride = TreeNode::kWidth * sizeof(float);
    return {probe.Entry({rows, kStride}), probe.Entry({rows + sizeof(Float4), kStride})};
  }
  uint32_t Child(uint32_t link, uint32_t number) const {
    return nodes[link].children[number] | (nodes[link].leaf ? kItem : 0);
  }

  const TreeNode* nodes;
  const Probe& probe;
};

// Calls visit(item) for each item whose box the probe could meet within `limit`, which a visit may
// lower.
template <typename Probe>
void WalkTree(const BoundsTree& tree, const Probe& probe, const float& limit, auto& visit) {
  using Tree = ProbedBoundsTree<Probe>;
  if (tree.root() == kNone) return;
  WalkNearestFirst(Tree{tree.nodes(), probe}, tree.root(), limit,
                   [&](uint32_t link) { visit(link & ~Tree::kItem); });
}

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_TREE_WALK_H_
