// A walk down a height field's pyramid of blocks, which is a tree with four children to a node.
#ifndef TAUT_SOLVER_QUERIES_FIELD_WALK_H_
#define TAUT_SOLVER_QUERIES_FIELD_WALK_H_

#include <algorithm>
#include <bit>
#include <cstdint>

#include "solver/core/work_meter.h"
#include "solver/geometry/height_field.h"
#include "solver/queries/frontier.h"

namespace taut {

// A block as a link of a Frontier.
struct FieldBlock {
  static constexpr int kBits = 14;
  static_assert(HeightField::kMaxSide / HeightField::kBlockCells < 1 << kBits);

  uint32_t column : kBits, row : kBits, level : 32 - 2 * kBits;
};

// Tries the cells of a block of level 0, a row at a time.
void WalkCells(const HeightField& field, FieldBlock block, const auto& probe, const float& limit,
               auto& visit) {
  static_assert(HeightField::kBlockCells == 4);
  const uint32_t first = 4 * block.column;
  const auto samples = [&](uint32_t from, uint32_t row) {
    const auto at = [&](uint32_t column) {
      return field.Point(std::min(column, field.columns() - 1), row);
    };
    return Gather4(at(from), at(from + 1), at(from + 2), at(from + 3));
  };
  const uint32_t cells = std::min(field.columns() - 1 - first, 4U);
  const uint32_t first_row = 4 * block.row;
  Vec3x4 left = samples(first, first_row);
  Vec3x4 right = samples(first + 1, first_row);
  for (uint32_t row = first_row; row < std::min(first_row + 4, field.rows() - 1); ++row) {
    const Vec3x4 next_left = samples(first, row + 1);
    const Vec3x4 next_right = samples(first + 1, row + 1);
    const Float4 low = Min(Min(left.y, right.y), Min(next_left.y, next_right.y));
    const Float4 high = Max(Max(left.y, right.y), Max(next_left.y, next_right.y));
    const Float4 entries = probe.Entry({left.x, low, left.z}, {right.x, high, next_left.z});
    for (uint32_t lane = 0; lane < cells; ++lane) {
      const uint32_t column = first + lane;
      if (entries[lane] > limit || field.IsHole(column, row)) continue;
      SpendWork(2);
      for (uint32_t half = 0; half < 2; ++half) {
        visit(field.Corners(column, row, half), field.TriangleNumber(column, row, half));
      }
    }
    left = next_left;
    right = next_right;
  }
}

// Calls visit(corners, part) for at least the triangles that the probe could meet within `limit`.
void WalkField(const HeightField& field, const auto& probe, const float& limit, auto& visit) {
  const auto top = static_cast<uint32_t>(field.levels().size() - 1);
  Frontier<3 * FieldBlock::kBits + 1> frontier(std::bit_cast<uint32_t>(FieldBlock{0, 0, top}));
  for (uint32_t link = 0; frontier.Next(limit, link);) {
    const auto block = std::bit_cast<FieldBlock>(link);
    if (block.level == 0) {
      WalkCells(field, block, probe, limit, visit);
      continue;
    }
    const auto child = [&](uint32_t lane) {
      return FieldBlock{2U * block.column + lane % 2, 2U * block.row + lane / 2, block.level - 1U};
    };
    const HeightField::Level& below = field.levels()[block.level - 1];
    const auto bounds = [&](FieldBlock part) {
      if (part.column >= below.columns || part.row >= below.rows) return Aabb{};
      const Aabb box = field.BlockBounds(part.level, part.column, part.row);
      return box.min.y <= box.max.y ? box : Aabb{};
    };
    const Aabb a = bounds(child(0));
    const Aabb b = bounds(child(1));
    const Aabb c = bounds(child(2));
    const Aabb d = bounds(child(3));
    frontier.Add(
        probe.Entry(Gather4(a.min, b.min, c.min, d.min), Gather4(a.max, b.max, c.max, d.max)),
        limit, [&](int lane) { return std::bit_cast<uint32_t>(child(lane)); });
  }
}

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_FIELD_WALK_H_
