// What the surfaces of two bodies make of their contact.
#ifndef TAUT_SOLVER_CONTACTS_SURFACES_H_
#define TAUT_SOLVER_CONTACTS_SURFACES_H_

#include <cmath>

#include "solver/state/state.h"

namespace taut {

// A character's rule, which no other overrides.
inline constexpr auto kFrictionless =
    static_cast<CombineRule>(static_cast<int>(CombineRule::kMaximum) + 1);

inline float Combined(CombineRule rule, float a, float b) {
  if (rule == CombineRule::kAverage) return (a + b) / 2;
  if (rule == CombineRule::kMinimum) return Min(a, b);
  if (rule == CombineRule::kMultiply) return Min(a * b, limits::kMaxFriction);
  return rule == kFrictionless ? 0 : Max(a, b);
}

inline float CombinedFriction(CombineRule rule, float a, float b) {
  return rule == CombineRule::kDefault ? std::sqrt(a * b) : Combined(rule, a, b);
}

// Along world axes, and within the plane that has this normal.
inline Vec3 SurfaceVelocityOf(const State& state, uint32_t slot, const Vec3& normal) {
  if (!state.bodies[slot].belt) return {};
  const Vec3 velocity =
      Rotate(state.motions[slot].rotation, state.details[slot].properties.surface_velocity);
  return velocity - Dot(velocity, normal) * normal;
}

// The slip of B over A, along a manifold's two tangents, at which their surfaces move together.
inline Vec3 BeltSlipOf(const State& state, uint32_t a, uint32_t b, const Manifold& manifold) {
  if (!state.bodies[a].belt && !state.bodies[b].belt) return {};
  const Vec3 slip =
      SurfaceVelocityOf(state, a, manifold.normal) - SurfaceVelocityOf(state, b, manifold.normal);
  return {Dot(slip, manifold.tangent), Dot(slip, Cross(manifold.normal, manifold.tangent)), 0};
}

// Whether the body is solid where its surface has this outward normal.
inline bool IsSolidAlong(const State& state, uint32_t slot, const Vec3& normal) {
  constexpr float kLeastCosine = 0.5F;
  if (!state.bodies[slot].one_way) return true;
  const Vec3 side = Rotate(state.motions[slot].rotation, state.details[slot].properties.one_way);
  return Dot(normal, side) > kLeastCosine * Length(side);
}

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_SURFACES_H_
