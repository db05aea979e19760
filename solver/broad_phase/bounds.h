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

}  // namespace taut

#endif  // TAUT_SOLVER_BROAD_PHASE_BOUNDS_H_
