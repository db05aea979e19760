#ifndef TAUT_SOLVER_CHARACTERS_STANCE_H_
#define TAUT_SOLVER_CHARACTERS_STANCE_H_

#include "solver/contacts/surfaces.h"
#include "solver/state/state.h"

namespace taut {

// From a capsule's centre to its lowest point.
inline float HalfLength(const Geometry& capsule) {
  return capsule.half_extents.y + capsule.rounding;
}

// A character's up, and the slopes that go with it.
struct Stance {
  Stance(const State& state, const Character& character)
      : up(ToMatrix(state.motions[character.body].rotation).y), least_rise(character.least_rise) {
    if (!character.grounded()) return;
    gradient = GradientOf(character.support);
    tread_gradient = GradientOf(character.state.ground_normal);
  }

  float Height(const Vec3& v) const { return Dot(v, up); }
  Vec3 Level(const Vec3& v) const { return v - Height(v) * up; }
  // The second test is for a `max_slope` near 0, where the first is lost in rounding.
  bool Walkable(const Vec3& normal) const {
    return Height(normal) >= least_rise ||
           (Height(normal) > 0 && LengthSquared(Level(normal)) < 1e-6F);
  }
  float SteepestGradient() const { return std::sqrt(1 - least_rise * least_rise) / least_rise; }
  Vec3 GradientOf(const Vec3& normal) const {
    return Walkable(normal) ? (-1 / Height(normal)) * Level(normal) : Vec3{};
  }
  // A level vector, raised or lowered into the plane of the ground.
  Vec3 AlongGround(const Vec3& level) const { return level + Dot(gradient, level) * up; }

  Vec3 up;
  float least_rise;
  // Level and uphill; zero in the air. The first is of the capsule's path, which curves round an
  // edge, and is zero where that is steep. The second is of the surface, and is the one that its
  // velocity keeps between ticks.
  Vec3 gradient, tread_gradient;
};

// Where it stands, from its centre.
inline Vec3 FootOf(const Character& character, const Stance& stance) {
  const Geometry& capsule = character.capsule();
  return -capsule.half_extents.y * stance.up - capsule.rounding * character.support;
}

// From 0 for a feather to 1 for what is fixed, or as heavy as the character.
inline float MassShare(const State& state, const Character& character, uint32_t ground) {
  const float own = state.bodies[character.body].inverse_mass;
  return own / Max(state.bodies[ground].inverse_mass, own);
}

// The mean over the coming tick. It follows the chord, or a rider would spiral off a turntable.
inline Vec3 VelocityAt(const State& state, uint32_t slot, const Position& point) {
  const BodyMotion& motion = state.motions[slot];
  if (motion.angular_velocity == Vec3{}) return motion.linear_velocity;
  const float seconds = state.tick_seconds();
  const Vec3 arm = point - motion.center;
  const Quat turn = FromRotationVector(seconds * motion.angular_velocity);
  const Vec3 t = 2 * Cross(VectorPart(turn), arm);
  return motion.linear_velocity + (1 / seconds) * (turn.w * t + Cross(VectorPart(turn), t));
}

}  // namespace taut

#endif  // TAUT_SOLVER_CHARACTERS_STANCE_H_
