#include "solver/geometry/height_field.h"

#include <optional>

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
  level.ranges = {level.columns, level.rows};
  return level;
}

}  // namespace

HeightField::HeightField(const HeightFieldDef& def)
    : columns_(def.columns),
      rows_(def.rows),
      spacing_x_(def.spacing_x),
      spacing_z_(def.spacing_z),
      heights_(def.heights, def.columns),
      samples_(def.columns, def.rows) {
  for (uint32_t row = 0; row < rows_; ++row) samples_.Edit(row).back().hole = true;
  for (Sample& sample : samples_.Edit(rows_ - 1)) sample.hole = true;
  for (const uint32_t cell : def.holes)
    samples_.Edit(cell / (columns_ - 1))[cell % (columns_ - 1)].hole = true;
  levels_.push_back(EmptyLevel(columns_ - 1, rows_ - 1, kBlockCells));
  while (levels_.back().columns * levels_.back().rows > 1)
    levels_.push_back(EmptyLevel(levels_.back().columns, levels_.back().rows, 2));
  Survey({0, columns_, 0, rows_});
}

void HeightField::Apply(const HeightPatch& patch) {
  const auto rows = static_cast<uint32_t>(patch.heights.size() / patch.columns);
  for (uint32_t i = 0; i < rows; ++i) {
    std::ranges::copy(std::span(patch.heights).subspan(size_t{i} * patch.columns, patch.columns),
                      heights_.Edit(patch.row + i).begin() + patch.column);
  }
  Survey({patch.column, patch.column + patch.columns, patch.row, patch.row + rows});
}

// A height tilts the cells round it, whose edges belong to the samples next to it, and end at the
// samples next to those.
void HeightField::Survey(const Region& changed) {
  const auto grown = [&](uint32_t before, uint32_t after, uint32_t unused) {
    return Region{changed.first_column - std::min(changed.first_column, before),
                  std::min(changed.end_column + after, columns_ - unused),
                  changed.first_row - std::min(changed.first_row, before),
                  std::min(changed.end_row + after, rows_ - unused)};
  };
  FindCreases(grown(1, 1, 0));
  FindJunctions(grown(1, 2, 0));
  FindRanges(grown(1, 0, 1));
}

void HeightField::FindCreases(const Region& region) {
  const auto facet = [&](uint32_t column, uint32_t row, uint32_t half) {
    return HasCell(column, row) ? Facet(Normal(column, row, half)) : Facet();
  };
  std::vector<Facet> row_before;  // its second halves
  for (uint32_t column = region.first_column; column < region.end_column; ++column)
    row_before.push_back(facet(column, region.first_row - 1, 1));
  for (uint32_t row = region.first_row; row < region.end_row; ++row) {
    const std::span<Sample> samples = samples_.Edit(row);
    Facet column_before = facet(region.first_column - 1, row, 1);
    for (uint32_t column = region.first_column; column < region.end_column; ++column) {
      Sample& sample = samples[column];
      Facet& above = row_before[column - region.first_column];
      const Facet first = facet(column, row, 0), second = facet(column, row, 1);
      const Vec3 here = Point(column, row);
      if (column + 1 < columns_)
        sample.along_x = CreaseBetween(Point(column + 1, row), here, first, above);
      if (row + 1 < rows_)
        sample.along_z = CreaseBetween(here, Point(column, row + 1), first, column_before);
      if (!sample.hole)
        sample.across =
            CreaseBetween(Point(column, row + 1), Point(column + 1, row), first, second);
      above = column_before = second;
    }
  }
}

void HeightField::FindJunctions(const Region& region) {
  for (uint32_t row = region.first_row; row < region.end_row; ++row) {
    const std::span<Sample> samples = samples_.Edit(row);
    for (uint32_t column = region.first_column; column < region.end_column; ++column) {
      const Sample left = column > 0 ? samples[column - 1] : Sample{};
      const Sample above = row > 0 ? SampleAt(column, row - 1) : Sample{};
      Junction junction;
      const Sample own = samples[column];
      for (const Crease crease : std::array<Crease, 6>{own.along_x, own.along_z, left.along_x,
                                                       left.across, above.along_z, above.across})
        junction.Add(crease);
      samples[column].junction = junction;
    }
  }
}

void HeightField::FindRanges(const Region& cells) {
  Region below = cells;
  for (size_t index = 0; index < levels_.size(); ++index) {
    const uint32_t side = index == 0 ? kBlockCells : 2;
    const uint32_t columns = index == 0 ? columns_ - 1 : levels_[index - 1].columns;
    const uint32_t rows = index == 0 ? rows_ - 1 : levels_[index - 1].rows;
    const auto include = [&](uint32_t column, uint32_t row, HeightRange& range) {
      if (index > 0)
        return Include(levels_[index - 1].ranges(column, row).low,
                       levels_[index - 1].ranges(column, row).high, range);
      if (IsHole(column, row)) return;
      const Aabb cell = CellBounds(column, row);
      Include(cell.min.y, cell.max.y, range);
    };
    const Region blocks = {below.first_column / side, (below.end_column + side - 1) / side,
                           below.first_row / side, (below.end_row + side - 1) / side};
    for (uint32_t block_row = blocks.first_row; block_row < blocks.end_row; ++block_row) {
      const std::span<HeightRange> ranges = levels_[index].ranges.Edit(block_row);
      std::ranges::fill(ranges.first(blocks.end_column).subspan(blocks.first_column),
                        HeightRange{});
      for (uint32_t row = side * block_row; row < std::min(side * (block_row + 1), rows); ++row) {
        for (uint32_t column = side * blocks.first_column;
             column < std::min(side * blocks.end_column, columns); ++column)
          include(column, row, ranges[column / side]);
      }
    }
    below = blocks;
  }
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
