#ifndef TAUT_SOLVER_HISTORY_STOPPED_BODIES_H_
#define TAUT_SOLVER_HISTORY_STOPPED_BODIES_H_

#include <cstdint>
#include <vector>

#include "solver/core/tracked_array.h"

namespace taut {

// What StopBodies has taken out of a state.
struct StoppedBodies {
  // Whether the next tick would have looked at the body.
  bool WasActive(uint32_t slot) const { return slot < marks.size() && marks[slot] != 0; }

  std::vector<uint8_t> marks;  // by slot: whether it was awake, and which sets it was in
  SavedArray awake_bodies, awake_pairs, awake_joints;
};

}  // namespace taut

#endif  // TAUT_SOLVER_HISTORY_STOPPED_BODIES_H_
