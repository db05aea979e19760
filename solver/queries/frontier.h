#ifndef TAUT_SOLVER_QUERIES_FRONTIER_H_
#define TAUT_SOLVER_QUERIES_FRONTIER_H_

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "solver/core/work_meter.h"
#include "solver/geometry/float4.h"

namespace taut {

// The branches that a walk down a tree has yet to take. Of a node's children the nearest comes
// first, since a hit there may rule out the others.
template <int kCapacity>
class Frontier {
 public:
  explicit Frontier(uint32_t root) { branches_[0] = {0, root}; }

  // Takes the next branch that begins within `limit`. Returns false if there is none.
  bool Next(float limit, uint32_t& link) {
    SpendWork(1);
    if (std::exchange(has_nearest_, false)) {
      --size_;
      link = nearest_;
      return true;
    }
    while (size_ > 0) {
      if (branches_[--size_].entry > limit) continue;
      link = branches_[size_].link;
      return true;
    }
    return false;
  }

  // Adds those of a node's children that begin within `limit`. `link_of` takes a lane.
  template <size_t kGroups>
  void Add(const std::array<Float4, kGroups>& entries, float limit, auto link_of) {
    constexpr int kLanes = 4 * kGroups;
    // Floats that are not negative order as their bits do. The lane makes each key unique.
    std::array<Int4, kGroups> keys;
    Int4 misses = {};
    for (int group = 0; group < kLanes / 4; ++group) {
      const Int4 near = entries[group] <= limit;
      const Int4 bits = Blend(near, std::bit_cast<Int4>(entries[group]), Int4{} + kMiss);
      keys[group] = (bits & (INT32_MAX - 7)) | (Int4{0, 1, 2, 3} + 4 * group);
      misses += near + 1;
    }
    const int missed = misses[0] + misses[1] + misses[2] + misses[3];
    if (missed == kLanes) return;
    // The walk goes on with the nearest at once, while the rest are sorted.
    auto least = std::bit_cast<Float4>(keys[0]);
    for (const Int4& group : keys) least = Min(std::bit_cast<Float4>(group), least);
    nearest_ = link_of(std::bit_cast<Int4>(MinAcross(least))[0] & 7);
    has_nearest_ = true;
    // Each goes to its rank from the furthest, which takes no branch. Misses wrap round to the end.
    for (int group = 0; group < kLanes / 4; ++group) {
      Int4 places = Int4{} - missed;
      for (const Int4& others : keys) places += CountGreater(others, keys[group]);
      places &= kLanes - 1;
      for (int lane = 0; lane < 4; ++lane)
        branches_[size_ + places[lane]] = {entries[group][lane], link_of(4 * group + lane)};
    }
    size_ += kLanes - missed;
  }
  void Add(Float4 entries, float limit, auto link_of) {
    Add(std::array<Float4, 1>{entries}, limit, link_of);
  }

 private:
  static constexpr int32_t kMiss = 0x7f7fffff;  // the largest float

  struct Branch {
    float entry;
    uint32_t link;
  };

  // For each lane of `keys`, how many of `others` are greater.
  static Int4 CountGreater(Int4 others, Int4 keys) {
    return -((others > keys) + (Shuffle<1, 2, 3, 0>(others) > keys) +
             (Shuffle<2, 3, 0, 1>(others) > keys) + (Shuffle<3, 0, 1, 2>(others) > keys));
  }

  std::array<Branch, kCapacity + 8> branches_;
  int size_ = 1;
  uint32_t nearest_ = 0;  // the last branch, if it has only just been added
  bool has_nearest_ = false;
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_FRONTIER_H_
