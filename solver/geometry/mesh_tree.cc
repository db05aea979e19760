#include "solver/geometry/mesh_tree.h"

#include <algorithm>
#include <utility>

namespace taut {

namespace {

using Item = MeshTree::Item;

constexpr int kBins = 16;
constexpr size_t kLeafItems = 2;
// Ranges up to this size fill one node if they are halved into even counts.
constexpr size_t kNodeItems = 4 * kLeafItems;

struct Bin {
  void Add(const PackedBox& more, int items) {
    box = {Min(box.min, more.min), Max(box.max, more.max)};
    count += items;
  }
  // Half the area of its box, for each item.
  float Cost() const {
    const Float4 size = box.max - box.min;
    return (size[0] * size[1] + size[1] * size[2] + size[2] * size[0]) * static_cast<float>(count);
  }

  PackedBox box = PackedBox(Aabb{});
  int count = 0;
};

// The first bin of the upper part under the surface area heuristic. The end bins are never empty.
int CheapestCut(const std::array<Bin, kBins>& bins) {
  std::array<float, kBins> upper_cost = {};
  Bin upper, lower;
  for (int bin = kBins - 1; bin > 0; --bin) {
    upper.Add(bins[bin].box, bins[bin].count);
    upper_cost[bin] = upper.Cost();
  }
  std::pair<float, int> best = {kInfinity, 1};
  for (int bin = 1; bin < kBins; ++bin) {
    lower.Add(bins[bin - 1].box, bins[bin - 1].count);
    best = std::min(best, {lower.Cost() + upper_cost[bin], bin});
  }
  return best.second;
}

// Reorders the items into two parts, neither empty, and returns the size of the first. Which item
// goes where never depends on the order they come in, nor so on the standard library.
size_t Split(std::span<Item> items, bool halve) {
  Bin all;
  for (const Item& item : items) all.Add({item.center(), item.center()}, 1);
  const Aabb centers = all.box.Unpacked();
  const int axis = LargestAxis(Size(centers));
  const float start = Component(centers.min, axis);
  const float width = Component(Size(centers), axis);
  const auto place = [&](const Item& item) {
    return 0.5F * (item.low[axis] + std::bit_cast<float>(item.high[axis]));
  };
  if (halve || items.size() <= kNodeItems || width < 1e-20F) {
    const size_t half = (items.size() + 3) / 4 * 2;
    std::ranges::nth_element(items, items.begin() + half, {}, [&](const Item& item) {
      return std::pair(place(item), item.index());
    });
    return half;
  }
  const float scale = (kBins - 0.5F) / width;
  const auto bin_of = [&](const Item& item) {
    return static_cast<int>((place(item) - start) * scale);
  };
  std::array<Bin, kBins> bins;
  for (const Item& item : items) bins[bin_of(item)].Add(item.box(), 1);
  const int cut = CheapestCut(bins);
  // Lomuto's partition, which swaps every item and so has no branch to mispredict.
  size_t lower = 0;
  for (Item& item : items) {
    const bool is_lower = bin_of(item) < cut;
    std::swap(item, items[lower]);
    lower += is_lower ? 1 : 0;
  }
  return lower;
}

Aabb BoundsOf(const MeshTree::Node& node) {
  return {{MinAcross(node.min.x)[0], MinAcross(node.min.y)[0], MinAcross(node.min.z)[0]},
          {MaxAcross(node.max.x)[0], MaxAcross(node.max.y)[0], MaxAcross(node.max.z)[0]}};
}

}  // namespace

MeshTree::MeshTree(std::vector<Item> items, std::vector<uint32_t>& order) {
  nodes_.reserve(items.size() / 4 + 1);
  AddNode(items, items.data(), 0);
  nodes_.shrink_to_fit();
  order.clear();
  order.reserve(items.size());
  for (const Item& item : items) order.push_back(item.index());
}

uint32_t MeshTree::AddNode(std::span<Item> items, const Item* all_items, int depth) {
  std::array<std::span<Item>, 4> parts = {items};
  for (int count = 1; count < 4; ++count) {
    std::span<Item>& largest = *std::ranges::max_element(parts, {}, &std::span<Item>::size);
    if (largest.size() <= kLeafItems) break;
    const size_t cut = Split(largest, depth >= kMaxUnevenDepth);
    parts[count] = largest.subspan(cut);
    largest = largest.first(cut);
  }
  const uint32_t index = nodes_.size();
  nodes_.emplace_back();
  for (int lane = 0; lane < 4; ++lane) {
    const std::span<Item> part = parts[lane];
    Aabb box;
    uint32_t link = 0;
    if (part.size() > kLeafItems) {
      link = AddNode(part, all_items, depth + 1);
      box = BoundsOf(nodes_[link]);
    } else if (!part.empty()) {
      std::ranges::sort(part, {}, &Item::index);
      for (const Item& item : part) box = Union(box, item.box().Unpacked());
      link = kLeaf | (part.size() == 2 ? kTwoItems : 0) | (part.data() - all_items);
    }
    SetLane(nodes_[index].min, lane, box.min);
    SetLane(nodes_[index].max, lane, box.max);
    nodes_[index].links[lane] = link;
  }
  return index;
}

}  // namespace taut
