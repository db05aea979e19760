// A bounding volume hierarchy with four children to a node and up to two items to a leaf.
#ifndef TAUT_SOLVER_GEOMETRY_MESH_TREE_H_
#define TAUT_SOLVER_GEOMETRY_MESH_TREE_H_

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "solver/core/float4.h"
#include "solver/core/packed_box.h"
#include "solver/core/prefetch.h"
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
  struct alignas(kCacheLine) Node {
    Vec3x4 min, max;
    std::array<uint32_t, 4> links;  // a node's index, or kLeaf and the first item
  };

  struct Item {
    // The index rides in the spare lane of the upper corner, so that an item is two registers.
    Item(const Aabb& bounds, uint32_t index)
        : low(Packed(bounds.min)), high(std::bit_cast<Int4>(Packed(bounds.max))) {
      high[3] = static_cast<int32_t>(index);
    }
    uint32_t index() const { return high[3]; }
    PackedBox box() const { return {low, std::bit_cast<Float4>(high & Int4{-1, -1, -1, 0})}; }
    Float4 center() const { return 0.5F * (low + box().max); }

    Float4 low;
    Int4 high;
  };

  MeshTree() = default;
  // The tree knows the item with the index order[i] as i, so that items stored in that order are
  // read in runs.
  MeshTree(std::vector<Item> items, std::vector<uint32_t>& order);

  const Node* nodes() const { return nodes_.data(); }  // the root is the first

  static void VisitLeaf(uint32_t link, auto& visit) {
    const uint32_t first = link & ~(kLeaf | kTwoItems);
    const uint32_t last = first + ((link & kTwoItems) != 0 ? 1 : 0);
    for (uint32_t item = first; item <= last; ++item) visit(item);
  }

  // Calls visit(items) with the items of the leaves that overlap `box`, some at a time, in an order
  // that depends only on the tree. It may overwrite them. Returns a distance that all other items
  // keep from `box`, but for the leaves that exclude(min, max, asked) rules out of those asked of.
  template <typename Exclude, typename Visit>
  float QueryInBatches(const Aabb& box, Exclude exclude, Visit visit) const {
    const Vec3x4 low = Splat4(box.min);
    const Vec3x4 high = Splat4(box.max);
    Float4 nearest = Splat4(kInfinity);
    // Breadth first, so that one node need not wait for the last, until the ring is half full.
    std::array<uint32_t, kRing> ring;
    std::array<uint32_t, kBatch + 8> items;
    size_t first = 0, end = 0, count = 0;
    size_t leaf_nodes = 0;  // nodes with leaves in the box
    ring[end++] = 0;
    while (first < end) {
      const Node& node = nodes_[ring[(end - first < kRing / 2 ? first++ : --end) % kRing]];
      const Vec3x4 above = node.min - high;
      const Vec3x4 below = low - node.max;
      const Float4 gap =
          Max(Max(Max(above.x, below.x), Max(above.y, below.y)), Max(above.z, below.z));
      const Int4 overlaps = gap <= 0;
      nearest = Blend(overlaps, nearest, Min(gap, nearest));
      // Writing every link and keeping some leaves no branch to mispredict.
      const Int4 links = std::bit_cast<Int4>(node.links);
      const unsigned branches = LaneBits(overlaps & (links >= 0));
      const Int4 next = links & overlaps & (links >= 0);
      for (int lane = 0; lane < 4; ++lane) {
        ring[end % kRing] = node.links[lane];
        end += branches >> lane & 1;
        Prefetch(nodes_[next[lane]]);
      }
      Int4 leaves = overlaps & (links < 0);
      if (LaneBits(leaves) == 0) continue;
      if (++leaf_nodes > kFewLeafNodes) leaves &= ~exclude(node.min, node.max, leaves);
      const Int4 counts = leaves & (1 + (links >> 30 & 1));
      for (int lane = 0; lane < 4; ++lane) {
        items[count] = node.links[lane] & ~(kLeaf | kTwoItems);
        items[count + 1] = items[count] + 1;
        count += counts[lane];
      }
      if (count > kBatch) visit(std::span(items).first(std::exchange(count, 0)));
    }
    if (count > 0) visit(std::span(items).first(count));
    return MinAcross(nearest)[0];
  }

  // The same, with visit(item).
  template <typename Visit>
  float Query(const Aabb& box, Visit visit) const {
    const auto none = [](const auto&... /*leaves*/) { return Int4{}; };
    return QueryInBatches(box, none, [&](std::span<const uint32_t> items) {
      for (const uint32_t item : items) visit(item);
    });
  }

 private:
  static constexpr size_t kFewLeafNodes = 2, kBatch = 56, kRing = 256;
  static_assert(3 * kMaxDepth + 4 < kRing / 2);

  uint32_t AddNode(std::span<Item> items, const Item* all_items, int depth);

  std::vector<Node> nodes_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_MESH_TREE_H_
