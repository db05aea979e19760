// Which group a link belongs to, and what tolerance that gives it. Infinity stands for none.
#ifndef TAUT_SOLVER_STATE_TOLERANCES_H_
#define TAUT_SOLVER_STATE_TOLERANCES_H_

#include <algorithm>
#include <tuple>

#include "solver/state/state.h"

namespace taut {

inline constexpr float kAnglePerTolerance = 15;  // rad/m

// Shares of the tolerance. A load may take the first. Stabilizing closes to the second, which is
// wider, so that it cannot hide a load.
inline constexpr float kLoadShare = 0.5F;
inline constexpr float kStabilizedShare = 0.6F;
// Of the angle that a torque bends a joint by, times its lever. These add up along a beam.
inline constexpr float kBendShare = 0.25F;
// A load may open a joint by no more than this share of its longer arm, where that is above the
// second share of the tolerance. A wider gap shows, and comes with links that whip sideways. A
// tolerance that is wider than the default widens this too.
inline constexpr float kGapPerArm = 0.04F, kLeastGapShare = 0.02F;
// Iterating turns an impact into a bounce, where it passes through a body that is this many times
// lighter. The limbs of one ragdoll differ by more, and are left alone up to the second ratio.
inline constexpr float kUnevenMassRatio = 8, kGreatMassRatio = 32;
// An island with more bodies is a heap, which spreads a load and soaks up an impact. Bodies that
// meet at points and edges make one sooner than those that lie face on face.
inline constexpr uint32_t kMaxStackBodies = 48, kMaxRubbleBodies = 5;
// In a sub-step. A body that turns less loses no energy to speak of.
inline constexpr float kLossyTurn = 0.05F;  // rad
// Of the tolerance, from which such a contact is watched.
inline constexpr float kLeastDepthShare = 0.1F;

// The factor on the world's tolerance in an island; see limits::kMaxStrictLinks. One with few
// bodies shares its batch, and so its tolerance, with others.
inline float LeewayOf(uint32_t bodies, uint32_t links) {
  return bodies > 1024 && links > limits::kMaxStrictLinks ? 4 : 1;
}

// A contact belongs to the stronger of its bodies' groups, and then to the lower id.
inline uint32_t GroupOfContact(const State& state, uint32_t body_a, uint32_t body_b) {
  const uint32_t a = state.body_groups[body_a];
  const uint32_t b = state.body_groups[body_b];
  if (a == 0 || b == 0 || a == b) return std::max(a, b);
  const auto strength = [&](uint32_t slot) {
    const Group& group = state.groups[slot];
    return std::tuple(group.solver == GroupSolver::kDirect, group.tolerance > 0, group.multiplier,
                      ~group.id);
  };
  return strength(a) > strength(b) ? a : b;
}

inline float ToleranceOf(const Group& group, float of_world) {
  if (group.tolerance > 0) return group.tolerance;
  return group.solver == GroupSolver::kAutomatic ? of_world : kInfinity;
}

// A joint that is being mended keeps its own pace.
inline float JointToleranceOf(const State& state, const SubstepSettings& settings,
                              const Joint& joint) {
  if (joint.flags.mending) return kInfinity;
  return ToleranceOf(state.groups[joint.group], settings.joint_tolerance);
}

inline float ContactToleranceOf(const State& state, const SubstepSettings& settings,
                                uint32_t body_a, uint32_t body_b) {
  return ToleranceOf(state.groups[GroupOfContact(state, body_a, body_b)],
                     settings.contact_tolerance);
}

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_TOLERANCES_H_
