// A bounding volume hierarchy with four children to a node and up to two items to a leaf.
#ifndef TAUT_SOLVER_GEOMETRY_MESH_TREE_H_
#define TAUT_SOLVER_GEOMETRY_MESH_TREE_H_

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "solver/geometry/float4.h"
#include "taut/embed/aabb.h"

namespace taut {

class MeshTree {
 public:
  static constexpr uint32_t kLeaf = 1U << 31;
  static constexpr uint32_t kTwoItems = 1U << 30;
  // Below this depth ranges are halved, which ends any mesh within 12 more levels.
  static constexpr int kMaxUnevenDepth = 20;
  static constexpr int kMaxDepth = kMaxUnevenDepth + 13;

  // An unused child has an empty box.
  struct Node {
    Vec3x4 min, max;
    std::array<uint32_t, 4> links;  // a node's index, or kLeaf and the first item
  };

  MeshTree() = default;
  // The tree knows item order[i] as i, so that items stored in that order are read in runs.
  MeshTree(std::span<const Aabb> boxes, std::vector<uint32_t>& order);

  const Node* nodes() const { return nodes_.data(); }  // the root is the first

  static void VisitLeaf(uint32_t link, auto& visit) {
    const uint32_t first = link & ~(kLeaf | kTwoItems);
    const uint32_t last = first + ((link & kTwoItems) != 0 ? 1 : 0);
    for (uint32_t item = first; item <= last; ++item) visit(item);
  }

  // Calls visit(item) for the items of each leaf that overlaps `box`, in an order that depends only
  // on the tree. Returns a distance that all other items keep from `box`.
  template <typename Visit>
  float Query(const Aabb& box, Visit visit) const {
    const Vec3x4 low = Splat4(box.min);
    const Vec3x4 high = Splat4(box.max);
    Float4 nearest = Splat4(kInfinity);
    std::array<uint32_t, 3 * kMaxDepth + 1> stack;
    int size = 0;
    stack[size++] = 0;
    while (size > 0) {
      const uint32_t link = stack[--size];
      if ((link & kLeaf) != 0) {
        VisitLeaf(link, visit);
        continue;
      }
      const Node& node = nodes_[link];
      const Vec3x4 above = node.min - high;
      const Vec3x4 below = low - node.max;
      const Float4 gap =
          Max(Max(Max(above.x, below.x), Max(above.y, below.y)), Max(above.z, below.z));
      const Int4 overlaps = gap <= 0;
      nearest = overlaps ? nearest : Min(gap, nearest);
      // Writing every link and keeping some leaves no branch to mispredict.
      for (int lane = 0; lane < 4; ++lane) {
        stack[size] = node.links[lane];
        size -= overlaps[lane];
      }
    }
    return MinAcross(nearest)[0];
  }

 private:
  struct Item;

  uint32_t AddNode(std::span<Item> items, const Item* all_items, int depth);

  std::vector<Node> nodes_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_MESH_TREE_H_
