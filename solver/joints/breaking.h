// A joint has its threshold times a tick of impulse to spend in each tick, and breaks when that is
// spent. So it never passes on more.
#ifndef TAUT_SOLVER_JOINTS_BREAKING_H_
#define TAUT_SOLVER_JOINTS_BREAKING_H_

#include <cstdint>

#include "solver/state/state.h"

namespace taut {

struct BreakBudget {
  float impulse = kNoForceLimit;          // N s
  float angular_impulse = kNoForceLimit;  // N m s
};

// It is a hair over the thresholds, so that a joint which has spent it reads as overloaded.
inline constexpr float kOverspend = 1.0002F;

inline BreakBudget BreakBudgetOf(const State& state, uint32_t slot) {
  const JointFlags& flags = state.joints[slot].flags;
  if (!flags.breakable || flags.mending) return {};
  const auto budget = [&](float threshold) {
    return Clamp(kOverspend * threshold * state.tick_seconds(), 1e-9F, kNoForceLimit);
  };
  return {budget(state.joint_defs[slot].break_force), budget(state.joint_defs[slot].break_torque)};
}

// As in breaking-inl.h, for code that has no lanes.
float AffordableShare(const Vec3& spent, const Vec3& impulse, float budget);

}  // namespace taut

#endif  // TAUT_SOLVER_JOINTS_BREAKING_H_
