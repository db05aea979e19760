#include "solver/islands/cells.h"

#include <array>

#include "solver/core/parallel.h"
#include "taut/assert.h"

namespace taut {

void CellCutter::Cut(const State& state, std::span<uint32_t> slots, uint32_t depth) {
  TAUT_ASSERT(slots.size() >= size_t{1} << depth);
  members_.resize(slots.size());
  spare_.resize(slots.size());
  bins_.resize(slots.size());
  const Position origin = state.motions[slots[0]].center;
  ParallelFor(slots.size(), 2048, [&](uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; ++i) {
      members_[i] = {state.motions[slots[i]].center - origin, slots[i]};
    }
  });
  for (uint32_t cells = 1U << depth; cells > 1; cells /= 2) {
    ForEachTask((1U << depth) / cells, [&](uint32_t part) {
      Halve(part * cells, cells, depth, members_.data(), spare_.data());
    });
    members_.swap(spare_);
  }
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = members_[i].slot;
}

// A histogram finds the median in linear time. Bodies in its bin are shared out in order of id.
void CellCutter::Halve(uint32_t first_cell, uint32_t cells, uint32_t depth, const Member* from,
                       Member* to) {
  const uint32_t begin = CellStart(first_cell, members_.size(), depth);
  const uint32_t middle = CellStart(first_cell + cells / 2, members_.size(), depth);
  const uint32_t end = CellStart(first_cell + cells, members_.size(), depth);
  Aabb bounds;
  for (uint32_t i = begin; i < end; ++i) bounds = Union(bounds, from[i].position);
  const int axis = LargestAxis(Size(bounds));
  float Vec3::*const along = std::array{&Vec3::x, &Vec3::y, &Vec3::z}[axis];

  constexpr uint32_t kBins = 64;
  const float scale = (kBins - 1) / Max(Size(bounds).*along, limits::kMinLength);
  std::array<uint32_t, kBins> counts = {};
  for (uint32_t i = begin; i < end; ++i) {
    bins_[i] = static_cast<uint16_t>((from[i].position.*along - bounds.min.*along) * scale);
    ++counts[bins_[i]];
  }
  uint32_t median = 0;
  uint32_t room = middle - begin;  // in the lower half, for bodies in the median's bin
  for (; counts[median] < room; ++median) room -= counts[median];

  uint32_t low = begin;
  uint32_t high = middle;
  for (uint32_t i = begin; i < end; ++i) {
    const bool borderline = bins_[i] == median && room > 0;
    const bool lower = bins_[i] < median || borderline;
    room -= borderline ? 1 : 0;
    to[lower ? low++ : high++] = from[i];
  }
}

}  // namespace taut
