// Writes a tick's motion into the state.
#ifndef TAUT_SOLVER_STEP_ADVANCE_H_
#define TAUT_SOLVER_STEP_ADVANCE_H_

#include <cstdint>
#include <vector>

#include "solver/continuous/moving_sweep.h"
#include "solver/core/tree_query.h"
#include "solver/rows/kernels.h"
#include "solver/step/set_aside.h"

namespace taut {

// One thread's share of the results.
struct AdvanceResult {
  uint64_t hash_gain = 0;
  std::vector<LostBody> lost;
  std::vector<FastBody> fast;
  std::vector<uint32_t> stopped;  // by a static body, short of where the solve took them
  std::vector<uint32_t> hits;     // scratch space
};

// For the dynamic body in `row`. Threads may advance different bodies at once.
void AdvanceDynamic(const SolveContext& context, TreeQuery query, uint32_t row,
                    const Vec3& held_spin, AdvanceResult& outcome);

// Gives a kinematic body the velocity that takes it to its target, before the solve.
void SteerKinematic(State& state, uint32_t slot);
// After the solve, which reads where it was.
void AdvanceKinematic(State& state, uint32_t slot, AdvanceResult& outcome);

}  // namespace taut

#endif  // TAUT_SOLVER_STEP_ADVANCE_H_
