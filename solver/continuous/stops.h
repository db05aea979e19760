#ifndef TAUT_SOLVER_CONTINUOUS_STOPS_H_
#define TAUT_SOLVER_CONTINUOUS_STOPS_H_

#include <cstdint>

#include "solver/state/state.h"

namespace taut {

// A body that moves less than this share of its inner radius cannot get its centre past a surface.
inline constexpr float kSafeTravel = 0.5F;

inline bool IsFast(const Body& body, float travel) {
  return body.geometry != nullptr && body.solid() &&
         travel > kSafeTravel * body.geometry->inner_radius;
}

// For a body that a sweep has left `shortfall` short of where the solve took it. It has gained the
// speed of a fall that it has not made, and would gain it again in every tick that it is held.
inline void TakeBackFall(State& state, uint32_t slot, const Vec3& shortfall) {
  BodyMotion& motion = state.motions.Edit(slot);
  const Vec3 pull = AccelerationOf(state, slot);
  const float excess = 2 * Dot(pull, shortfall);  // of the squared speed
  if (!(excess > 1e-12F)) return;
  const Vec3 down = Normalized(pull);
  const float falling = Max(Dot(motion.linear_velocity, down), 0);
  const float left = falling * falling - excess;
  motion.linear_velocity += (std::sqrt(Max(left, 0)) - falling) * down;
  if (left >= 0) return;
  const float squared = LengthSquared(motion.linear_velocity);
  motion.linear_velocity =
      squared + left > 0 ? std::sqrt(1 + left / squared) * motion.linear_velocity : Vec3{};
}

}  // namespace taut

#endif  // TAUT_SOLVER_CONTINUOUS_STOPS_H_
