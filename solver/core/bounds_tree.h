#ifndef TAUT_SOLVER_CORE_BOUNDS_TREE_H_
#define TAUT_SOLVER_CORE_BOUNDS_TREE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "solver/core/pool.h"
#include "taut/embed/aabb.h"

namespace taut {

// The children's boxes lie side by side, so that one SIMD comparison tests them all.
struct alignas(32) TreeNode {
  static constexpr uint32_t kWidth = 8;

  TreeNode() {
    for (uint32_t lane = 0; lane < kWidth; ++lane) SetBox(lane, {});
  }

  Aabb Box(uint32_t lane) const {
    return {{min[0][lane], min[1][lane], min[2][lane]}, {max[0][lane], max[1][lane], max[2][lane]}};
  }
  void SetBox(uint32_t lane, const Aabb& box) {
    for (int axis = 0; axis < 3; ++axis) {
      min[axis][lane] = Component(box.min, axis);
      max[axis][lane] = Component(box.max, axis);
    }
  }

  std::array<std::array<float, kWidth>, 3> min, max;  // empty past `count`
  std::array<uint32_t, kWidth> children = {};         // nodes, or in a leaf items
  uint32_t count = 0;
  uint32_t place = kNone;  // parent * kWidth + lane
  bool leaf = true;
};

// An R-tree of boxes (Guttman 1984) that is rebuilt in bulk once it has changed enough. Its shape
// depends on history, so no result may depend on the order in which a query finds items.
class BoundsTree {
 public:
  struct Entry {
    Aabb box;
    uint32_t child = 0;
  };

  // Leaves are all at one depth and each split halves a node, so no tree comes near this.
  static constexpr int kMaxDepth = 32;

  const TreeNode* nodes() const { return nodes_.data(); }
  uint32_t root() const { return header_->root; }  // kNone if empty

  // `entries` is scratch space; in Insert it also brings the new items.
  void Insert(std::vector<Entry>& entries);
  void Move(uint32_t item, const Aabb& box);
  // Move in two steps. Threads may shift different items at once; Cover then takes them all, and
  // comes before any other use of the tree.
  void Shift(uint32_t item, const Aabb& box) {
    const uint32_t place = places_[item];
    nodes_.Edit(place / TreeNode::kWidth).SetBox(place % TreeNode::kWidth, box);
  }
  void Cover(std::span<const uint32_t> shifted);
  void Remove(uint32_t item);
  void Tidy(std::vector<Entry>& entries);

  // For validation. An item that is not in the tree has no box.
  uint32_t size() const { return header_->items; }
  std::optional<Aabb> BoxOf(uint32_t item) const;
  bool IsSound() const;

  void Visit(auto&& visit) {
    nodes_.Visit(visit);
    visit(places_);
    header_.Visit(visit);
  }

 private:
  struct Header {
    uint32_t root = kNone;
    uint32_t items = 0;
    uint32_t changes_since_refit = 0;
    uint32_t changes_since_build = 0;
  };

  uint32_t CountSoundItems(uint32_t node) const;
  void InsertOne(const Entry& entry);
  void Append(uint32_t node, const Entry& entry);
  void Split(uint32_t node, const Entry& extra);
  void Put(uint32_t node, uint32_t lane, const Entry& entry);
  void EnlargeAbove(uint32_t node, const Aabb& box);
  void CountChanges(uint32_t count);
  bool RefitIfDue();
  Aabb Refit(uint32_t node);
  void Rebuild(std::vector<Entry>& entries);
  void Dismantle(uint32_t node, std::vector<Entry>& entries);
  Entry Build(std::span<Entry> entries, size_t items_per_child);

  Pool<TreeNode> nodes_;
  TrackedArray<uint32_t> places_;  // by item: leaf * kWidth + lane
  TrackedValue<Header> header_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_BOUNDS_TREE_H_
