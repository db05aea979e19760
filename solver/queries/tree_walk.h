#ifndef TAUT_SOLVER_QUERIES_TREE_WALK_H_
#define TAUT_SOLVER_QUERIES_TREE_WALK_H_

#include <array>
#include <cstdint>
#include <cstring>

#include "solver/core/bounds_tree.h"
#include "solver/queries/frontier.h"

namespace taut {

// Of a body's size: more than the rounding of its bounds, and than a hull's planes stand out.
inline constexpr float kBoundsError = 1e-5F;

inline Vec3x4 LoadLanes(const std::array<std::array<float, TreeNode::kWidth>, 3>& rows,
                        uint32_t first) {
  Vec3x4 lanes;
  std::memcpy(&lanes.x, &rows[0][first], sizeof(Float4));
  std::memcpy(&lanes.y, &rows[1][first], sizeof(Float4));
  std::memcpy(&lanes.z, &rows[2][first], sizeof(Float4));
  return lanes;
}

// Calls visit(item) for each item whose box the probe could meet within `limit`, which a visit may
// lower.
void WalkTree(const BoundsTree& tree, const auto& probe, const float& limit, auto& visit) {
  constexpr uint32_t kItem = 1U << 31;
  if (tree.root() == kNone) return;
  Frontier<BoundsTree::kMaxDepth * TreeNode::kWidth> frontier(tree.root());
  for (uint32_t link = 0; frontier.Next(limit, link);) {
    if ((link & kItem) != 0) {
      visit(link & ~kItem);
      continue;
    }
    const TreeNode& node = tree.nodes()[link];
    const uint32_t mark = node.leaf ? kItem : 0;
    const std::array<Float4, TreeNode::kWidth / 4> entries = {
        probe.Entry(LoadLanes(node.min, 0), LoadLanes(node.max, 0)),
        probe.Entry(LoadLanes(node.min, 4), LoadLanes(node.max, 4))};
    frontier.Add(entries, limit, [&](size_t lane) { return node.children[lane] | mark; });
  }
}

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_TREE_WALK_H_
