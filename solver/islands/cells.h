#ifndef TAUT_SOLVER_ISLANDS_CELLS_H_
#define TAUT_SOLVER_ISLANDS_CELLS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/state/state.h"

namespace taut {

// Cuts a large island into 2^depth compact cells of equal size, by halving it again and again
// across its longest side.
class CellCutter {
 public:
  // Reorders `slots`, which come in the order of their ids, so that each cell's lie together.
  void Cut(const State& state, std::span<uint32_t> slots, uint32_t depth);

  // Where a cell begins, among `count` bodies.
  static uint32_t CellStart(uint32_t cell, uint32_t count, uint32_t depth) {
    return static_cast<uint64_t>(cell) * count >> depth;
  }

 private:
  struct Member {
    Vec3 position;
    uint32_t slot;
  };

  void Halve(uint32_t first_cell, uint32_t cells, uint32_t depth, const Member* from, Member* to);

  std::vector<Member> members_, spare_;
  std::vector<uint16_t> bins_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_ISLANDS_CELLS_H_
