// The cheapest level that meets a rig's demand, and when to leave it. The levels are: iterating,
// stabilizing as well, more sub-steps for the rig's island, and the direct solver for the rig.
#ifndef TAUT_SOLVER_QUALITY_LEVEL_CHOICE_H_
#define TAUT_SOLVER_QUALITY_LEVEL_CHOICE_H_

#include <cstdint>

#include "solver/quality/rig_finder.h"

namespace taut {

// Of one row at a multiplier of 1, at the world's own sub-steps.
inline uint64_t PassesPerTick(const SubstepSettings& substep_settings) {
  return uint64_t{2} * substep_settings.substeps * substep_settings.iterations;
}

// What is known of a rig after an attempt at a tick, or before the first.
struct RigReview {
  float island_rows = 0;
  int substep_factor = 1;  // that its island had
  bool stored = false;     // the tick is over for its island, and has left new forces
  bool island_missed = false;
  float miss = 0;  // the greatest, as in Finding
  RaiseCause cause = RaiseCause::kLoad;
  float load_demand = 0;    // of its forces
  float weight_demand = 0;  // of its dead load, if that was worth finding
  float spin_demand = 0;    // of any solver
  Fallback fallback = Fallback::kNone;
  uint64_t direct_work = 0;
};

// Whether the review has shown it to need more than it has.
bool IsOverloaded(const RigSurvey& rig, const RigReview& review);

// For the next attempt, or the next tick. With `last_chance` it asks for much.
RigLevel NextLevel(const State& state, const RigSurvey& rig, const RigReview& review,
                   bool last_chance);

}  // namespace taut

#endif  // TAUT_SOLVER_QUALITY_LEVEL_CHOICE_H_
