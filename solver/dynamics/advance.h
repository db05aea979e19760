// Writes a tick's motion into the state.
#ifndef TAUT_SOLVER_DYNAMICS_ADVANCE_H_
#define TAUT_SOLVER_DYNAMICS_ADVANCE_H_

#include <cstdint>
#include <vector>

#include "solver/collision/tree_query.h"
#include "solver/dynamics/kernels.h"

namespace taut {

struct LostBody {
  uint32_t slot;
  EventKind reason;
};

// A body that went far enough in the tick to pass through another, in a world that has continuous
// ones. Its shift is in its BodyReach.
struct FastBody {
  uint32_t slot;
  Quat start_rotation;
  Vec3 turn;
};

// One thread's share of the results.
struct Outcome {
  uint64_t hash_gain = 0;
  std::vector<LostBody> lost;
  std::vector<FastBody> fast;
  std::vector<uint32_t> stopped;  // by a static body, short of where the solve took them
  std::vector<uint32_t> hits;     // scratch space
};

// For the dynamic body in `row`. Threads may advance different bodies at once.
void AdvanceDynamic(const SolveContext& context, TreeQuery query, uint32_t row, Outcome& outcome);

// Gives a kinematic body the velocity that takes it to its target, before the solve.
void SteerKinematic(State& state, uint32_t slot);
// After the solve, which reads where it was.
void AdvanceKinematic(State& state, uint32_t slot, Outcome& outcome);

}  // namespace taut

#endif  // TAUT_SOLVER_DYNAMICS_ADVANCE_H_
