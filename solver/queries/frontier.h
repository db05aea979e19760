#ifndef TAUT_SOLVER_QUERIES_FRONTIER_H_
#define TAUT_SOLVER_QUERIES_FRONTIER_H_

#include <array>
#include <bit>
#include <cstdint>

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
    while (size_ > 0) {
      if (branches_[--size_].entry > limit) continue;
      SpendWork(1);
      link = branches_[size_].link;
      return true;
    }
    return false;
  }

  // Adds those of a node's children that begin within `limit`. `link_of` takes a lane.
  template <size_t kGroups>
  void Add(const std::array<Float4, kGroups>& entries, float limit, auto link_of) {
    unsigned bits = 0;
    for (size_t group = 0; group < kGroups; ++group) {
      bits |= LaneBits(entries[group] <= limit) << 4 * group;
    }
    const auto lanes = std::bit_cast<std::array<float, 4 * kGroups>>(entries);
    for (const int first = size_; bits != 0; bits &= bits - 1) {
      const int lane = std::countr_zero(bits);
      int place = size_++;
      for (; place > first && branches_[place - 1].entry < lanes[lane]; --place) {
        branches_[place] = branches_[place - 1];
      }
      branches_[place] = {lanes[lane], link_of(lane)};
    }
  }
  void Add(Float4 entries, float limit, auto link_of) {
    Add(std::array<Float4, 1>{entries}, limit, link_of);
  }

 private:
  struct Branch {
    float entry;
    uint32_t link;
  };

  std::array<Branch, kCapacity> branches_;
  int size_ = 1;
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_FRONTIER_H_
