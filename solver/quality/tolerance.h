// Quality by tolerance: which level a group is solved at. It reads the state and counted work
// alone.
#ifndef TAUT_SOLVER_QUALITY_TOLERANCE_H_
#define TAUT_SOLVER_QUALITY_TOLERANCE_H_

#include <cstdint>

#include "solver/state/state.h"

namespace taut {

int MultiplierOf(const Group& group);
inline bool IsDirect(const Group& group) {
  return group.solver == GroupSolver::kDirect ||
         (group.tolerance > 0 && group.control.level == QualityLevel::kDirect);
}

// Of one row at a multiplier of 1.
inline uint64_t PassesPerTick(const SubstepSettings& substep_settings) {
  return uint64_t{2} * substep_settings.substeps * substep_settings.iterations;
}

// The worst of a group's joints and contacts after a solve.
struct ErrorEstimate {
  void Add(const State& state, uint32_t joint_slot);
  // Between two dynamic bodies. Only its load counts, since an impact's overlap passes by itself.
  void AddContact(const State& state, uint32_t a, uint32_t b);

  float gap = 0;   // m
  float sag = 0;   // m that its load would open at a multiplier of 1
  float whip = 0;  // (h w)^2 of the sideways swing that its load gives its bodies
};

// Before the solve, when the number of rows is known.
void FitLevelToBudget(const SubstepSettings& substep_settings, uint32_t rows, Group& group);
// After it. Returns whether the joints should be projected in this tick.
bool ReviewLevel(const State& state, const ErrorEstimate& estimate, const GroupState& figures,
                 Group& group);

}  // namespace taut

#endif  // TAUT_SOLVER_QUALITY_TOLERANCE_H_
