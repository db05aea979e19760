#include "solver/core/bounds_tree.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "solver/core/packed_box.h"
#include "solver/core/parallel.h"
#include "taut/assert.h"

namespace taut {
namespace {

using Entry = BoundsTree::Entry;
constexpr uint32_t kWidth = TreeNode::kWidth;

// A rebuild costs about as much as one query per item.
constexpr uint32_t kChangesPerItemBeforeRebuild = 6;
constexpr uint32_t kItemsPerChangeBeforeRefit = 4;
constexpr uint32_t kItemsPerTask = 1024;

// The lanes past its count are empty.
Aabb BoundsOf(const TreeNode& node) {
  using Halves = std::array<Float4, 2>;
  const auto least = [&](int axis) {
    const auto [first, second] = std::bit_cast<Halves>(node.min[axis]);
    return MinAcross(Min(first, second))[0];
  };
  const auto most = [&](int axis) {
    const auto [first, second] = std::bit_cast<Halves>(node.max[axis]);
    return MaxAcross(Max(first, second))[0];
  };
  return {{least(0), least(1), least(2)}, {most(0), most(1), most(2)}};
}

// Quickselect on Lomuto's partition, which unlike std::nth_element has no branch to mispredict. An
// order that is nearly right makes as good a tree, so it may stop early.
void SelectAlong(std::span<Entry> entries, size_t count, float Vec3::*axis) {
  constexpr int kMaxRounds = 16;
  const auto key = [&](const Entry& entry) { return entry.box.min.*axis + entry.box.max.*axis; };
  for (int round = 0; round < kMaxRounds && count > 0 && count < entries.size(); ++round) {
    const float a = key(entries.front()), b = key(entries[count]), c = key(entries.back());
    const float pivot = Clamp(b, Min(a, c), Max(a, c));
    // Every other round takes the entries that equal the pivot too, since they may be many.
    const float bar = round % 2 == 0 ? pivot : pivot + 1e-6F * (1 + std::fabs(pivot));
    size_t low = 0;
    for (Entry& entry : entries) {
      const bool before = key(entry) < bar;
      std::swap(entry, entries[low]);
      low += static_cast<size_t>(before);
    }
    entries = count < low ? entries.first(low) : entries.subspan(low);
    count -= count < low ? 0 : low;
  }
}

// Brings to the front the `count` entries that lie first along the widest axis.
void SelectFirst(std::span<Entry> entries, size_t count) {
  Float4 least = Splat4(kInfinity), most = -least;
  for (const Entry& entry : entries) {
    const PackedBox box = PackedBox::Load(entry.box);
    least = Min(box.min + box.max, least);
    most = Max(box.min + box.max, most);
  }
  constexpr std::array kAxes = {&Vec3::x, &Vec3::y, &Vec3::z};
  SelectAlong(entries, count, kAxes[LargestAxis(Unpacked(most - least))]);
}

// Halves the entries again and again, until those of every node that Build will make lie together.
void Arrange(std::span<Entry> entries, size_t items_per_child) {
  while (entries.size() <= items_per_child && items_per_child > 1) items_per_child /= kWidth;
  if (items_per_child == 1) return;
  const size_t children = (entries.size() + items_per_child - 1) / items_per_child;
  const size_t half = children / 2 * items_per_child;
  SelectFirst(entries, half);
  const std::array halves = {entries.first(half), entries.subspan(half)};
  ParallelFor(2, entries.size() > kItemsPerTask ? 1 : 2, [&](uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; ++i) Arrange(halves[i], items_per_child);
  });
}

// The child that `box` enlarges least, and among those that hold it already the smallest.
uint32_t BestChild(const TreeNode& node, const Aabb& box) {
  uint32_t best = 0;
  float least = kInfinity;
  for (uint32_t lane = 0; lane < node.count; ++lane) {
    const float size = SumOfSides(node.Box(lane));
    const float cost = SumOfSides(Union(node.Box(lane), box)) - 0.99F * size;
    if (cost < least) {
      least = cost;
      best = lane;
    }
  }
  return node.children[best];
}

}  // namespace

void BoundsTree::Insert(std::vector<Entry>& entries) {
  if (entries.empty()) return;
  for (const Entry& entry : entries) {
    if (entry.child >= places_.size()) places_.Resize(entry.child + 1);
  }
  const bool many = entries.size() > header_->items / 2;
  header_.Edit().items += entries.size();
  if (many) return Rebuild(entries);
  for (const Entry& entry : entries) InsertOne(entry);
}

void BoundsTree::InsertOne(const Entry& entry) {
  uint32_t node = root();
  while (!nodes_[node].leaf) node = BestChild(nodes_[node], entry.box);
  EnlargeAbove(node, entry.box);
  Append(node, entry);
  CountChanges(1);
}

void BoundsTree::Append(uint32_t node, const Entry& entry) {
  if (nodes_[node].count == kWidth) return Split(node, entry);
  Put(node, nodes_.Edit(node).count++, entry);
}

void BoundsTree::Split(uint32_t node, const Entry& extra) {
  const TreeNode full = nodes_[node];
  std::array<Entry, kWidth + 1> entries;
  for (uint32_t lane = 0; lane < kWidth; ++lane) {
    entries[lane] = {full.Box(lane), full.children[lane]};
  }
  entries.back() = extra;
  SelectFirst(entries, kWidth / 2);

  TreeNode blank;
  blank.leaf = full.leaf;
  nodes_.Edit(node) = blank;
  const uint32_t sibling = nodes_.Add(blank);
  for (uint32_t i = 0; i <= kWidth; ++i) Append(i < kWidth / 2 ? node : sibling, entries[i]);

  const Entry kept = {BoundsOf(nodes_[node]), node};
  if (full.place == kNone) {
    blank.leaf = false;
    header_.Edit().root = nodes_.Add(blank);
    Append(root(), kept);
  } else {
    Put(full.place / kWidth, full.place % kWidth, kept);
  }
  Append(nodes_[node].place / kWidth, {BoundsOf(nodes_[sibling]), sibling});
}

void BoundsTree::Put(uint32_t node, uint32_t lane, const Entry& entry) {
  TAUT_ASSERT(lane < nodes_[node].count);
  TreeNode& parent = nodes_.Edit(node);
  parent.SetBox(lane, entry.box);
  parent.children[lane] = entry.child;
  (parent.leaf ? places_.Edit(entry.child) : nodes_.Edit(entry.child).place) = node * kWidth + lane;
}

void BoundsTree::EnlargeAbove(uint32_t node, const Aabb& box) {
  for (uint32_t place = nodes_[node].place; place != kNone; place = nodes_[place / kWidth].place) {
    const Aabb held = nodes_[place / kWidth].Box(place % kWidth);
    if (Contains(held, box)) return;
    nodes_.Edit(place / kWidth).SetBox(place % kWidth, Union(held, box));
  }
}

void BoundsTree::Move(uint32_t item, const Aabb& box) {
  Shift(item, box);
  EnlargeAbove(places_[item] / kWidth, box);
  CountChanges(1);
}

void BoundsTree::Cover(std::span<const uint32_t> shifted) {
  if (shifted.empty()) return;
  CountChanges(shifted.size());
  if (RefitIfDue()) return;
  for (const uint32_t item : shifted) {
    const uint32_t leaf = places_[item] / kWidth;
    EnlargeAbove(leaf, nodes_[leaf].Box(places_[item] % kWidth));
  }
}

void BoundsTree::Remove(uint32_t item) {
  TAUT_ASSERT(BoxOf(item).has_value());
  --header_.Edit().items;
  CountChanges(1);
  for (uint32_t place = places_[item]; place != kNone;) {
    const uint32_t index = place / kWidth;
    TreeNode& node = nodes_.Edit(index);
    const uint32_t last = --node.count;
    if (place % kWidth != last) Put(index, place % kWidth, {node.Box(last), node.children[last]});
    node.SetBox(last, {});
    if (node.count > 0) return;
    place = node.place;
    nodes_.Remove(index);
  }
  header_.Edit() = {};
}

void BoundsTree::CountChanges(uint32_t count) {
  Header& header = header_.Edit();
  header.changes_since_refit += count;
  header.changes_since_build += count;
}

bool BoundsTree::RefitIfDue() {
  if (kItemsPerChangeBeforeRefit * header_->changes_since_refit <= header_->items) return false;
  Refit(root());
  header_.Edit().changes_since_refit = 0;
  return true;
}

void BoundsTree::Tidy(std::vector<Entry>& entries) {
  if (root() == kNone) return;
  if (header_->changes_since_build > kChangesPerItemBeforeRebuild * header_->items) {
    entries.clear();
    Rebuild(entries);
  } else {
    RefitIfDue();
  }
}

Aabb BoundsTree::Refit(uint32_t node) {
  if (!nodes_[node].leaf) {
    TreeNode& parent = nodes_.Edit(node);
    const auto refit = [&](uint32_t begin, uint32_t end) {
      for (uint32_t lane = begin; lane < end; ++lane) {
        parent.SetBox(lane, Refit(parent.children[lane]));
      }
    };
    if (node == root() && header_->items > kItemsPerTask) {
      ParallelFor(parent.count, 1, refit);
    } else {
      refit(0, parent.count);
    }
  }
  return BoundsOf(nodes_[node]);
}

// Builds from `entries` and the items that the tree has now.
void BoundsTree::Rebuild(std::vector<Entry>& entries) {
  if (root() != kNone) Dismantle(root(), entries);
  size_t items_per_child = 1;
  while (items_per_child * kWidth < entries.size()) items_per_child *= kWidth;
  Arrange(entries, items_per_child);
  const uint32_t top = Build(entries, items_per_child).child;
  header_.Edit() = {.root = top, .items = static_cast<uint32_t>(entries.size())};
}

void BoundsTree::Dismantle(uint32_t node, std::vector<Entry>& entries) {
  const TreeNode& parent = nodes_[node];
  for (uint32_t lane = 0; lane < parent.count; ++lane) {
    if (parent.leaf) {
      entries.push_back({parent.Box(lane), parent.children[lane]});
    } else {
      Dismantle(parent.children[lane], entries);
    }
  }
  nodes_.Remove(node);
}

Entry BoundsTree::Build(std::span<Entry> entries, size_t items_per_child) {
  const uint32_t node = nodes_.Add({});
  if (items_per_child == 1) {
    for (const Entry& entry : entries) Append(node, entry);
  } else {
    nodes_.Edit(node).leaf = false;
    for (size_t first = 0; first < entries.size(); first += items_per_child) {
      const size_t count = std::min(items_per_child, entries.size() - first);
      Append(node, Build(entries.subspan(first, count), items_per_child / kWidth));
    }
  }
  return {BoundsOf(nodes_[node]), node};
}

std::optional<Aabb> BoundsTree::BoxOf(uint32_t item) const {
  if (item >= places_.size() || places_[item] / kWidth >= nodes_.slots()) return std::nullopt;
  const TreeNode& node = nodes_[places_[item] / kWidth];
  const uint32_t lane = places_[item] % kWidth;
  if (!node.leaf || lane >= node.count || node.children[lane] != item) return std::nullopt;
  return node.Box(lane);
}

bool BoundsTree::IsSound() const {
  return size() == (root() == kNone ? 0 : CountSoundItems(root()));
}

// Those that a query reaches, and that know their place.
uint32_t BoundsTree::CountSoundItems(uint32_t node) const {
  const TreeNode& parent = nodes_[node];
  uint32_t count = 0;
  for (uint32_t lane = 0; lane < parent.count; ++lane) {
    const uint32_t child = parent.children[lane];
    if ((parent.leaf ? places_[child] : nodes_[child].place) != node * kWidth + lane) continue;
    if (parent.leaf) {
      ++count;
    } else if (Contains(parent.Box(lane), BoundsOf(nodes_[child]))) {
      count += CountSoundItems(child);
    }
  }
  return count;
}

}  // namespace taut
