// A grid of heights. Its triangles are made when they are asked for, from under 4 bytes a sample
// beside the heights themselves.
#ifndef TAUT_SOLVER_GEOMETRY_HEIGHT_FIELD_H_
#define TAUT_SOLVER_GEOMETRY_HEIGHT_FIELD_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "solver/geometry/creases.h"
#include "solver/geometry/geometry.h"
#include "solver/geometry/shared_rows.h"
#include "solver/geometry/triangle_mesh.h"
#include "taut/shape.h"

namespace taut {

class HeightField {
 public:
  // Of columns, and of rows: a vertex's index holds each in 16 bits.
  static constexpr uint32_t kMaxSide = (1 << 15) + 1;
  // A block of level n is a square of kBlockCells << n cells. The last level has one block.
  static constexpr uint32_t kBlockCells = 4;

  // Of the triangles in a block. With none, `low` is above `high`.
  struct HeightRange {
    float low = kInfinity, high = -kInfinity;
  };
  struct Level {
    uint32_t columns = 0, rows = 0;  // of blocks
    SharedRows<HeightRange> ranges;
  };

  // Takes a valid definition, whose heights must outlive it.
  explicit HeightField(const HeightFieldDef& def);

  // Takes one that lies within the field. It costs what the rows that it touches do.
  void Apply(const HeightPatch& patch);

  // Of samples; there is one fewer of cells.
  uint32_t columns() const { return columns_; }
  uint32_t rows() const { return rows_; }
  float spacing_x() const { return spacing_x_; }
  float spacing_z() const { return spacing_z_; }
  std::span<const Level> levels() const { return levels_; }
  // Empty if every cell is a hole.
  Aabb bounds() const { return BlockBounds(levels_.size() - 1, 0, 0); }
  Aabb BlockBounds(uint32_t level, uint32_t column, uint32_t row) const;

  Vec3 Point(uint32_t column, uint32_t row) const {
    return {static_cast<float>(column) * spacing_x_, heights_(column, row),
            static_cast<float>(row) * spacing_z_};
  }
  // By the index that a MeshTriangle holds.
  Vec3 Vertex(uint32_t index) const { return Point(index & 0xffff, index >> 16); }
  // As TriangleMesh::Ring. The result lies in `ring`.
  std::span<const uint32_t> Ring(uint32_t index, std::array<uint32_t, 6>& ring) const;

  // A cell is named by its first sample, and has the halves 0 and 1.
  bool IsHole(uint32_t column, uint32_t row) const { return SampleAt(column, row).hole; }
  uint32_t TriangleNumber(uint32_t column, uint32_t row, uint32_t half) const {
    return 2 * (row * (columns_ - 1) + column) + half;
  }
  std::array<Vec3, 3> Corners(uint32_t column, uint32_t row, uint32_t half) const {
    if (half == 0) return {Point(column, row), Point(column, row + 1), Point(column + 1, row)};
    return {Point(column + 1, row), Point(column, row + 1), Point(column + 1, row + 1)};
  }
  Vec3 Normal(uint32_t column, uint32_t row, uint32_t half) const;
  MeshTriangle Triangle(uint32_t column, uint32_t row, uint32_t half) const;

  // Calls visit(column, row) for each cell, but for holes, whose bounds overlap `box`. Returns a
  // distance that all other cells keep from `box`.
  template <typename Visit>
  float Query(const Aabb& box, Visit visit) const {
    const Run columns = RunOver(box.min.x, box.max.x, columns_, spacing_x_);
    const Run rows = RunOver(box.min.z, box.max.z, rows_, spacing_z_);
    const float room = Min(columns.room, rows.room);
    if (room > 0) return Min(room, QueryCells(box, columns, rows, visit));
    return QueryBlock(box, levels_.size() - 1, 0, 0, visit);
  }

 private:
  // The edges are those to the next column, to the next row, and across the cell. One that has no
  // triangle counts as flat.
  struct Sample {
    Crease along_x : 3 = Crease::kFlat;
    Crease along_z : 3 = Crease::kFlat;
    bool hole : 1 = false;  // also where no cell begins
    Crease across : 3 = Crease::kFlat;
    Junction junction;
  };

  // Cells in a line, and the distance from a box to those on either side.
  struct Run {
    uint32_t first = 0, end = 0;
    float room = 0;
  };

  // A few cells are quicker to try one by one than to find in the pyramid. A run that would be
  // long, or off the field, has no room.
  static Run RunOver(float low, float high, uint32_t samples, float spacing) {
    const float from = low / spacing;
    const float to = high / spacing;
    if (!(from >= 0 && to >= from && to < Min(static_cast<float>(samples - 1), from + kBlockCells)))
      return {};
    const auto first = static_cast<uint32_t>(from);
    const auto end = static_cast<uint32_t>(to) + 1;
    return {
        first, end,
        Min(low - static_cast<float>(first) * spacing, static_cast<float>(end) * spacing - high)};
  }

  const Sample& SampleAt(uint32_t column, uint32_t row) const { return samples_(column, row); }
  // A column or a row before the first wraps round, and so has no cell.
  bool HasCell(uint32_t column, uint32_t row) const {
    return column < columns_ && row < rows_ && !IsHole(column, row);
  }
  Aabb CellBounds(uint32_t column, uint32_t row) const {
    const Vec3 first = Point(column, row);
    const Vec3 last = Point(column + 1, row + 1);
    const float one = Point(column + 1, row).y;
    const float other = Point(column, row + 1).y;
    return {{first.x, Min(Min(first.y, last.y), Min(one, other)), first.z},
            {last.x, Max(Max(first.y, last.y), Max(one, other)), last.z}};
  }

  template <typename Visit>
  float QueryCells(const Aabb& box, const Run& columns, const Run& rows, Visit& visit) const {
    float nearest = kInfinity;
    for (uint32_t row = rows.first; row < rows.end; ++row) {
      for (uint32_t column = columns.first; column < columns.end; ++column) {
        if (const float gap = GapBetween(CellBounds(column, row), box); gap > 0) {
          nearest = Min(nearest, gap);
        } else if (!IsHole(column, row)) {
          visit(column, row);
        }
      }
    }
    return nearest;
  }

  template <typename Visit>
  float QueryBlock(const Aabb& box, uint32_t level, uint32_t column, uint32_t row,
                   Visit& visit) const {
    if (const float gap = GapBetween(BlockBounds(level, column, row), box); gap > 0) return gap;
    if (level == 0) {
      const auto cells = [](uint32_t block, uint32_t samples) {
        return Run{kBlockCells * block, std::min(kBlockCells * (block + 1), samples - 1)};
      };
      return QueryCells(box, cells(column, columns_), cells(row, rows_), visit);
    }
    const Level& below = levels_[level - 1];
    float nearest = kInfinity;
    for (uint32_t r = 2 * row; r < std::min(2 * row + 2, below.rows); ++r) {
      for (uint32_t c = 2 * column; c < std::min(2 * column + 2, below.columns); ++c) {
        nearest = Min(nearest, QueryBlock(box, level - 1, c, r, visit));
      }
    }
    return nearest;
  }

  // Of samples, up to but not including the ends.
  struct Region {
    uint32_t first_column, end_column, first_row, end_row;
  };
  // After a change of the heights there.
  void Survey(const Region& changed);
  void FindCreases(const Region& region);
  void FindJunctions(const Region& region);
  void FindRanges(const Region& cells);

  uint32_t columns_, rows_;
  float spacing_x_, spacing_z_;
  SharedRows<float> heights_;
  SharedRows<Sample> samples_;
  std::vector<Level> levels_;
};

inline Aabb HeightField::BlockBounds(uint32_t level, uint32_t column, uint32_t row) const {
  const HeightRange& range = levels_[level].ranges(column, row);
  const auto place = [&](uint32_t block, uint32_t samples, float spacing) {
    return static_cast<float>(std::min(block * (kBlockCells << level), samples - 1)) * spacing;
  };
  return {{place(column, columns_, spacing_x_), range.low, place(row, rows_, spacing_z_)},
          {place(column + 1, columns_, spacing_x_), range.high, place(row + 1, rows_, spacing_z_)}};
}

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_HEIGHT_FIELD_H_
