#include "server/watch/grid.h"

#include <algorithm>
#include <cmath>
#include "taut/assert.h"

namespace taut::watch {
namespace {

constexpr double kFinestSide = 8;   // m
constexpr double kOverhang = 0.25;  // of a side

double SideOf(int level) { return kFinestSide * (1 << level); }

int32_t IndexOf(double coordinate, double side) { return std::floor(coordinate / side); }

Box BoundsOf(const Grid::Key& key, double side) {
  const double half = (0.5 + kOverhang) * side;
  return {{(key[0] + 0.5) * side, (key[1] + 0.5) * side, (key[2] + 0.5) * side},
          {half, half, half}};
}

}  // namespace

Grid::Cell Grid::CellOf(const Position& origin, double reach) {
  int level = 0;
  while (reach > kOverhang * SideOf(level)) ++level;
  const double side = SideOf(level);
  return {level, {IndexOf(origin.x, side), IndexOf(origin.y, side), IndexOf(origin.z, side)}};
}

void Grid::Move(BodyId id, const Cell& from, const Cell& to) {
  if (from == to) return;
  if (from.level >= 0) {
    const auto old = levels_[from.level].find(from.key);
    TAUT_ASSERT(old != levels_[from.level].end() && old->second.contains(id));
    old->second.erase(id);
    if (old->second.empty()) levels_[from.level].erase(old);
  }
  if (to.level < 0) return;
  levels_.resize(std::max<size_t>(levels_.size(), to.level + 1));
  levels_[to.level][to.key].insert(id);
}

void Grid::ForEach(const Box& box, absl::FunctionRef<bool(const Box&)> wanted,
                   absl::FunctionRef<void(BodyId)> visit) const {
  for (size_t level = 0; level < levels_.size(); ++level) {
    const Level& cells = levels_[level];
    const double side = SideOf(level);
    const auto open = [&](const Level::value_type& cell) {
      if (!wanted(BoundsOf(cell.first, side))) return;
      for (const BodyId id : cell.second) visit(id);
    };
    Key low, high;
    double count = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double half = box.half_extents[axis] + kOverhang * side;
      low[axis] = IndexOf(box.center[axis] - half, side);
      high[axis] = IndexOf(box.center[axis] + half, side);
      count *= high[axis] - low[axis] + 1;
    }
    if (count > cells.size()) {
      std::ranges::for_each(cells, open);
      continue;
    }
    for (int32_t x = low[0]; x <= high[0]; ++x) {
      for (int32_t y = low[1]; y <= high[1]; ++y) {
        for (int32_t z = low[2]; z <= high[2]; ++z) {
          if (const auto cell = cells.find(Key{x, y, z}); cell != cells.end()) open(*cell);
        }
      }
    }
  }
}

}  // namespace taut::watch
