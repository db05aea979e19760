#include "solver/geometry/height_field.h"

#include <optional>
#include <utility>

namespace taut {
namespace {

constexpr uint32_t kNextColumn = 1, kNextRow = 1 << 16;

using Facet = std::optional<Vec3>;  // a triangle's normal, if there is a triangle

// `front` runs along the edge from `from` to `to`.
Crease CreaseBetween(const Vec3& from, const Vec3& to, const Facet& front, const Facet& back) {
  if (!front || !back) return front || back ? Crease::kOpen : Crease::kFlat;
  return CreaseOf(Bend(Widen(to) - Widen(from), *front, *back));
}

void Include(float low, float high, HeightField::HeightRange& range) {
  range = {Min(range.low, low), Max(range.high, high)};
}

HeightField::Level EmptyLevel(uint32_t columns, uint32_t rows, uint32_t side) {
  HeightField::Level level = {(columns + side - 1) / side, (rows + side - 1) / side};
  level.ranges.resize(size_t{level.columns} * level.rows);
  return level;
}

}  // namespace

HeightField::HeightField(const HeightFieldDef& def)
    : columns_(def.columns),
      rows_(def.rows),
      spacing_x_(def.spacing_x),
      spacing_z_(def.spacing_z),
      heights_(def.heights),
      samples_(def.heights.size()) {
  for (uint32_t row = 0; row < rows_; ++row) samples_[(row + 1) * columns_ - 1].hole = true;
  for (Sample& sample : std::span(samples_).last(columns_)) sample.hole = true;
  for (const uint32_t cell : def.holes) samples_[cell + cell / (columns_ - 1)].hole = true;
  FindCreases();
  FindRanges();
}

void HeightField::FindCreases() {
  std::vector<Facet> row_before(columns_);  // its second halves
  for (uint32_t row = 0; row < rows_; ++row) {
    Facet column_before;
    for (uint32_t column = 0; column < columns_; ++column) {
      const uint32_t i = row * columns_ + column;
      Sample& sample = samples_[i];
      const auto join = [&](Crease crease, uint32_t one, uint32_t other) {
        samples_[one].junction.Add(crease);
        samples_[other].junction.Add(crease);
        return crease;
      };
      const Facet first = sample.hole ? Facet() : Normal(column, row, 0);
      const Facet second = sample.hole ? Facet() : Normal(column, row, 1);
      const Vec3 here = Point(column, row);
      if (column + 1 < columns_) {
        sample.along_x =
            join(CreaseBetween(Point(column + 1, row), here, first, row_before[column]), i, i + 1);
      }
      if (row + 1 < rows_) {
        sample.along_z = join(CreaseBetween(here, Point(column, row + 1), first, column_before), i,
                              i + columns_);
      }
      if (!sample.hole) {
        sample.across =
            join(CreaseBetween(Point(column, row + 1), Point(column + 1, row), first, second),
                 i + 1, i + columns_);
      }
      row_before[column] = column_before = second;
    }
  }
}

void HeightField::FindRanges() {
  Level level = EmptyLevel(columns_ - 1, rows_ - 1, kBlockCells);
  for (uint32_t row = 0; row + 1 < rows_; ++row) {
    for (uint32_t column = 0; column + 1 < columns_; ++column) {
      if (IsHole(column, row)) continue;
      const Aabb cell = CellBounds(column, row);
      Include(cell.min.y, cell.max.y,
              level.ranges[row / kBlockCells * level.columns + column / kBlockCells]);
    }
  }
  while (level.ranges.size() > 1) {
    Level above = EmptyLevel(level.columns, level.rows, 2);
    for (uint32_t i = 0; i < level.ranges.size(); ++i) {
      Include(level.ranges[i].low, level.ranges[i].high,
              above.ranges[i / level.columns / 2 * above.columns + i % level.columns / 2]);
    }
    levels_.push_back(std::exchange(level, std::move(above)));
  }
  levels_.push_back(std::move(level));
}

// Each half has one side along X and one along Z.
Vec3 HeightField::Normal(uint32_t column, uint32_t row, uint32_t half) const {
  const Vec3 along_x = Point(column + 1, row + half) - Point(column, row + half);
  const Vec3 along_z = Point(column + half, row + 1) - Point(column + half, row);
  return Normalized(Vec3{-along_x.y * along_z.z, along_x.x * along_z.z, -along_z.y * along_x.x});
}

MeshTriangle HeightField::Triangle(uint32_t column, uint32_t row, uint32_t half) const {
  const uint32_t first = row * kNextRow + column;
  const uint32_t right = first + kNextColumn;
  const uint32_t below = first + kNextRow;
  const uint32_t last = below + kNextColumn;
  const Sample& sample = SampleAt(column, row);
  MeshTriangle triangle = {.normal = Normal(column, row, half)};
  std::array<Crease, 3> creases;
  if (half == 0) {
    triangle.vertices = {first, below, right};
    triangle.wings = {below - kNextColumn, last, right - kNextRow};
    creases = {sample.along_z, sample.across, sample.along_x};
  } else {
    triangle.vertices = {right, below, last};
    triangle.wings = {first, below + kNextRow, right + kNextColumn};
    creases = {sample.across, SampleAt(column, row + 1).along_x, SampleAt(column + 1, row).along_z};
  }
  for (uint32_t i = 0; i < 3; ++i) {
    MarkEdge(creases[i], i, triangle);
    SampleAt(triangle.vertices[i] & 0xffff, triangle.vertices[i] >> 16).junction.Mark(i, triangle);
  }
  return triangle;
}

std::span<const uint32_t> HeightField::Ring(uint32_t index, std::array<uint32_t, 6>& ring) const {
  const uint32_t column = index & 0xffff;
  const uint32_t row = index >> 16;
  if (SampleAt(column, row).junction.convexity == 0) return {};
  const bool own = HasCell(column, row);
  const bool left = HasCell(column - 1, row);
  const bool above = HasCell(column, row - 1);
  const bool opposite = HasCell(column - 1, row - 1);
  size_t count = 0;
  if (own || above) ring[count++] = index + kNextColumn;
  if (own || left) ring[count++] = index + kNextRow;
  if (opposite || left) ring[count++] = index - kNextColumn;
  if (opposite || above) ring[count++] = index - kNextRow;
  if (left) ring[count++] = index - kNextColumn + kNextRow;
  if (above) ring[count++] = index + kNextColumn - kNextRow;
  return {ring.data(), count};
}

}  // namespace taut
