#include "solver/geometry/mesh_tree.h"

#include <algorithm>
#include <utility>

namespace taut {

struct MeshTree::Item {
  Aabb box;
  uint32_t index;
};

namespace {

constexpr int kBins = 16;
constexpr size_t kLeafItems = 2;
// Ranges up to this size fill one node if they are halved into even counts.
constexpr size_t kNodeItems = 4 * kLeafItems;

float HalfArea(const Aabb& box) {
  const Vec3 size = Size(box);
  return size.x * size.y + size.y * size.z + size.z * size.x;
}

// The first bin of the upper part under the surface area heuristic. The end bins are never empty.
int CheapestCut(const std::array<Aabb, kBins>& boxes, const std::array<int, kBins>& counts) {
  std::array<float, kBins> upper_cost = {};
  Aabb box;
  int count = 0;
  for (int bin = kBins - 1; bin > 0; --bin) {
    box = Union(box, boxes[bin]);
    count += counts[bin];
    upper_cost[bin] = HalfArea(box) * static_cast<float>(count);
  }
  box = {};
  count = 0;
  std::pair<float, int> best = {kInfinity, 1};
  for (int bin = 1; bin < kBins; ++bin) {
    box = Union(box, boxes[bin - 1]);
    count += counts[bin - 1];
    best = std::min(best, {HalfArea(box) * static_cast<float>(count) + upper_cost[bin], bin});
  }
  return best.second;
}

// Reorders the items into two parts, neither empty, and returns the size of the first. Which item
// goes where never depends on the order they come in, nor so on the standard library.
template <typename Item>
size_t Split(std::span<Item> items, bool halve) {
  Aabb centers;
  for (const Item& item : items) centers = Union(centers, Center(item.box));
  const int axis = LargestAxis(Size(centers));
  const float start = Component(centers.min, axis);
  const float width = Component(Size(centers), axis);
  const auto place = [&](const Item& item) { return Component(Center(item.box), axis); };
  if (halve || items.size() <= kNodeItems || width < 1e-20F) {
    const size_t half = (items.size() + 3) / 4 * 2;
    std::ranges::nth_element(items, items.begin() + half, {},
                             [&](const Item& item) { return std::pair(place(item), item.index); });
    return half;
  }
  const float scale = (kBins - 0.5F) / width;
  const auto bin_of = [&](const Item& item) {
    return static_cast<int>((place(item) - start) * scale);
  };
  std::array<Aabb, kBins> boxes;
  std::array<int, kBins> counts = {};
  for (const Item& item : items) {
    const int bin = bin_of(item);
    boxes[bin] = Union(boxes[bin], item.box);
    ++counts[bin];
  }
  const int cut = CheapestCut(boxes, counts);
  return std::partition(items.begin(), items.end(),
                        [&](const Item& item) { return bin_of(item) < cut; }) -
         items.begin();
}

}  // namespace

MeshTree::MeshTree(std::span<const Aabb> boxes, std::vector<uint32_t>& order) {
  std::vector<Item> items;
  items.reserve(boxes.size());
  for (const Aabb& box : boxes) items.push_back({box, static_cast<uint32_t>(items.size())});
  AddNode(items, items.data(), 0);
  nodes_.shrink_to_fit();
  order.clear();
  for (const Item& item : items) order.push_back(item.index);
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
    for (const Item& item : part) box = Union(box, item.box);
    uint32_t link = 0;
    if (part.size() > kLeafItems) {
      link = AddNode(part, all_items, depth + 1);
    } else if (!part.empty()) {
      std::ranges::sort(part, {}, &Item::index);
      link = kLeaf | (part.size() == 2 ? kTwoItems : 0) | (part.data() - all_items);
    }
    SetLane(nodes_[index].min, lane, box.min);
    SetLane(nodes_[index].max, lane, box.max);
    nodes_[index].links[lane] = link;
  }
  return index;
}

}  // namespace taut
