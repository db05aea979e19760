// A walk down a height field's pyramid of blocks, which is a tree with four children to a node.
#ifndef TAUT_SOLVER_QUERIES_FIELD_WALK_H_
#define TAUT_SOLVER_QUERIES_FIELD_WALK_H_

#include <algorithm>
#include <bit>
#include <cstdint>

#include "solver/core/work_meter.h"
#include "solver/geometry/height_field.h"
#include "solver/queries/nearest_first.h"
#include "solver/queries/probes.h"

namespace taut {

// A block as a link of a walk.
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
    const Float4 entries = EntryOf(probe, {left.x, low, left.z}, {right.x, high, next_left.z});
    for (uint32_t lane = 0; lane < cells; ++lane) {
      const uint32_t column = first + lane;
      if (!(entries[lane] <= limit) || field.IsHole(column, row)) continue;
      SpendWork(2);
      for (uint32_t half = 0; half < 2; ++half) {
        visit(field.Corners(column, row, half), field.TriangleNumber(column, row, half));
      }
    }
    left = next_left;
    right = next_right;
  }
}

// As WalkNearestFirst takes it.
template <typename Probe>
struct ProbedField {
  static constexpr int kMaxDepth = FieldBlock::kBits;

  static bool IsLeaf(uint32_t link) { return std::bit_cast<FieldBlock>(link).level == 0; }
  std::array<Float4, 1> Entries(uint32_t link) const {
    const Aabb a = BoundsOf(Child(link, 0)), b = BoundsOf(Child(link, 1));
    const Aabb c = BoundsOf(Child(link, 2)), d = BoundsOf(Child(link, 3));
    return {
        EntryOf(probe, Gather4(a.min, b.min, c.min, d.min), Gather4(a.max, b.max, c.max, d.max))};
  }
  static uint32_t Child(uint32_t link, uint32_t number) {
    const auto block = std::bit_cast<FieldBlock>(link);
    return std::bit_cast<uint32_t>(
        FieldBlock{2U * block.column + number % 2, 2U * block.row + number / 2, block.level - 1U});
  }
  Aabb BoundsOf(uint32_t link) const {
    const auto block = std::bit_cast<FieldBlock>(link);
    const HeightField::Level& level = field.levels()[block.level];
    if (block.column >= level.columns || block.row >= level.rows) return {};
    return field.BlockBounds(block.level, block.column, block.row);
  }

  const HeightField& field;
  const Probe& probe;
};

// Calls visit(corners, part) for at least the triangles that the probe could meet within `limit`.
template <typename Probe>
void WalkField(const HeightField& field, const Probe& probe, const float& limit, auto& visit) {
  const FieldBlock top = {0, 0, static_cast<uint32_t>(field.levels().size() - 1)};
  WalkNearestFirst(ProbedField<Probe>{field, probe}, std::bit_cast<uint32_t>(top), limit,
                   [&](uint32_t link) {
                     WalkCells(field, std::bit_cast<FieldBlock>(link), probe, limit, visit);
                   });
}

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_FIELD_WALK_H_
