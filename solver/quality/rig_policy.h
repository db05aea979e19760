// How each kind of rig answers a load. A loose one tumbles, as a ragdoll does, and a linkage has
// few loops. Nets and lattices have so many that the direct solver is no cheap way to take up a
// sag, so they should be stiff before their load comes.
#ifndef TAUT_SOLVER_QUALITY_RIG_POLICY_H_
#define TAUT_SOLVER_QUALITY_RIG_POLICY_H_

#include "solver/quality/level_choice.h"

namespace taut {

inline constexpr int kMaxLoadTicks = 20;

struct LevelChange {
  const RigLevel& from;
  const RigLevel& to;
  const RigReview& review;
  float tick_seconds;
};

struct RigPolicy {
  float fade_rate, surge_fade_rate;  // per second, of RigLevel::demand and RigLevel::surge
  int load_ticks;      // for which the forces of a rig with no anchor must last, to count as a load
  float miss_as_load;  // a share, so that misses which recur add up to a load
  bool stabilizes = false;  // that closes its gaps, where another's sag goes to the direct solver
  bool catches = false;     // it meets a sudden load with the most sub-steps, eased
  bool accepts_misses = false;                // an iterated tick that misses is not tried again
  float (*eased_factor)(const LevelChange&);  // for a level that iterates
};

const RigPolicy& PolicyOf(const RigSurvey& rig);

}  // namespace taut

#endif  // TAUT_SOLVER_QUALITY_RIG_POLICY_H_
