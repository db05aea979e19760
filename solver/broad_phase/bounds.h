#ifndef TAUT_SOLVER_BROAD_PHASE_BOUNDS_H_
#define TAUT_SOLVER_BROAD_PHASE_BOUNDS_H_

#include "solver/geometry/packed_box.h"
#include "solver/state/state.h"

namespace taut {

// Shapes this close get a contact, which does nothing until they touch. It covers a tick's free
// fall, which the forecasts of travel leave out so that resting bodies have none.
inline float ContactMargin(const State& state) {
  const float seconds = state.tick_seconds();
  return 0.015F + Min(Length(state.settings.gravity) * seconds * seconds, 0.25F);
}

// `local` moved to `origin`, rounded outwards.
inline PackedBox ToWorld(const PackedBox& local, const Position& origin) {
  const Float4 rounded = Packed(origin - Position{});
  const Float4 error = 0x1p-22F * (Abs(rounded) + Max(Abs(local.min), Abs(local.max)));
  return {rounded + (local.min - error), rounded + (local.max + error)};
}
inline Aabb ToWorld(const Aabb& local, const Position& origin) {
  return ToWorld(PackedBox(local), origin).Unpacked();
}

// Of a body that has a shape, relative to its centre of mass.
inline Aabb LocalBounds(const Body& body, const BodyMotion& motion) {
  const Aabb box = RotatedBounds(*body.geometry, motion.rotation);
  if (body.local_center == Vec3{}) return box;
  const Vec3 center = Rotate(motion.rotation, body.local_center);
  return {box.min - center, box.max - center};
}

// What turning by `angle` adds to a body's travel. No turn moves a point farther than a half turn.
inline float TurnTravel(const Body& body, float angle) { return Min(angle, 2) * body.turn_radius; }

// The same for a rotation vector. A log that rolls moves its surface far less than one that falls.
inline float TurnTravel(const Body& body, const Quat& rotation, const Vec3& turn) {
  constexpr float kSteadyAngle = 0.3F;  // rad, past which the axis may not stay where it is
  constexpr float kSlender = 3;         // in inner radii
  const float angle = Length(turn);
  const float most = TurnTravel(body, angle);
  if (!(most > 0 && angle < kSteadyAngle)) return most;
  const Geometry& shape = *body.geometry;
  const bool round = shape.kind == ShapeKind::kCapsule || shape.kind == ShapeKind::kCylinder;
  if (!round && body.turn_radius < kSlender * shape.inner_radius) return most;
  const Vec3 w = Abs(Unrotate(rotation, turn));
  const Vec3& center = body.local_center;
  if (round && center.x == 0 && center.z == 0) return Length(Vec3{w.x, 0, w.z}) * body.turn_radius;
  const Vec3 arm = Max(shape.bounds.max - center, center - shape.bounds.min);
  return Min(most, Length(Vec3{w.y * arm.z + w.z * arm.y, w.z * arm.x + w.x * arm.z,
                               w.x * arm.y + w.y * arm.x}));
}

// The most that any point of one body moves, seen from the other.
inline float RelativeTravel(const Travel& a, const Travel& b) {
  return Length(b.shift - a.shift) + a.turn + b.turn;
}

}  // namespace taut

#endif  // TAUT_SOLVER_BROAD_PHASE_BOUNDS_H_
