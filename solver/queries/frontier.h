#ifndef TAUT_SOLVER_QUERIES_FRONTIER_H_
#define TAUT_SOLVER_QUERIES_FRONTIER_H_

#include <array>
#include <bit>
#include <cstdint>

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
      link = branches_[size_].link;
      siblings_ = size_;
      return true;
    }
    return false;
  }

  // Children of the branch last taken. `link_of` takes a lane.
  void Add(Float4 entries, float limit, auto link_of) {
    for (unsigned bits = LaneBits(entries <= limit); bits != 0; bits &= bits - 1) {
      const int lane = std::countr_zero(bits);
      int place = size_++;
      for (; place > siblings_ && branches_[place - 1].entry < entries[lane]; --place) {
        branches_[place] = branches_[place - 1];
      }
      branches_[place] = {entries[lane], link_of(lane)};
    }
  }

 private:
  struct Branch {
    float entry;
    uint32_t link;
  };

  std::array<Branch, kCapacity> branches_;
  int size_ = 1;
  int siblings_ = 0;  // where those of the latest node begin
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_FRONTIER_H_
