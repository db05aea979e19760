#ifndef TAUT_SOLVER_BROAD_PHASE_BOUNDS_H_
#define TAUT_SOLVER_BROAD_PHASE_BOUNDS_H_

#include <bit>
#include <cmath>

#include "solver/core/packed_box.h"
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
inline PackedBox PackedLocalBounds(const Body& body, const BodyMotion& motion) {
  const Geometry& shape = *body.geometry;
  const PackedBox box = IsRoundedBox(shape.kind) ? RoundedBoxBounds(shape, motion.rotation)
                                                 : PackedBox(RotatedBounds(shape, motion.rotation));
  if (IsZero(body.local_center)) return box;
  const Float4 center = Packed(Rotate(motion.rotation, body.local_center));
  return {box.min - center, box.max - center};
}
inline Aabb LocalBounds(const Body& body, const BodyMotion& motion) {
  return PackedLocalBounds(body, motion).Unpacked();
}

// What turning by `angle` adds to a body's travel. No turn moves a point farther than a half turn.
inline float TurnTravel(const Body& body, float angle) { return Min(angle, 2) * body.turn_radius; }

// The same for a rotation vector of that length. A log that rolls moves its surface far less than
// one that falls.
inline float TurnTravel(const Body& body, const Quat& rotation, const Vec3& turn, float angle) {
  constexpr float kSteadyAngle = 0.3F;  // rad, past which the axis may not stay where it is
  constexpr float kSlender = 3;         // in inner radii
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
  const Float4 both = std::bit_cast<Float4>(b) - Float4{1, 1, 1, -1} * std::bit_cast<Float4>(a);
  return std::sqrt(SumOfThree(both * both)) + both[3];
}

// Whether two balls come within `reach` of each other's centres, as the second moves by `travel`.
inline bool PassWithin(const Vec3& between, const Vec3& travel, float reach) {
  const float time = Clamp(-Dot(between, travel) / Max(LengthSquared(travel), 1e-12F), 0, 1);
  return !(LengthSquared(between + time * travel) > reach * reach);
}

}  // namespace taut

#endif  // TAUT_SOLVER_BROAD_PHASE_BOUNDS_H_
