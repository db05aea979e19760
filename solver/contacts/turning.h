// Contacts that follow their bodies' rotation within a tick.
//
// Each point is a pair of anchors, one in each body. A round shape's anchor is on its centre or its
// axis, plus its radius along the normal, so spinning moves it nowhere. The normal turns with the
// face or the edges that give it. turning-inl.h does this in lanes.
#ifndef TAUT_SOLVER_CONTACTS_TURNING_H_
#define TAUT_SOLVER_CONTACTS_TURNING_H_

#include <cstdint>

#include "solver/narrow_phase/collide.h"
#include "solver/rows/kernels.h"

namespace taut {

// Sets the tangent and the edges of a manifold that is to turn, from the two parts that meet.
void FindEdges(const PlacedShape& a, const PlacedShape& b, bool a_leads, Manifold& manifold);

// What kernels need to know of a manifold that turns. They load it in groups of four floats.
struct TurningRecord {
  // At the rotation that the manifold is for.
  struct alignas(16) Side {
    Quat inverse_rotation;
    Vec3 center;  // of a cylinder, from the centre of mass
    float rounding = 0;
    Vec3 axis;  // of a cylinder; otherwise zero
    float tilted =
        0;        // 1 if it stands on its rim or side, so that its points keep to the lowest line
    Vec3 radial;  // at right angles to the axis
    float reach = kInfinity;
  };

  Side a, b;
  Vec3 edge;
  float opens = 0;  // s into the tick, before which the bodies have too far to turn to touch
  Vec3 offset;      // from the middle on A to the middle on B
  float closes = kInfinity;  // s after which a point counts only within the carrier's `reach`
  // 1 or 0: whether A carries the tangent, B does, A carries the edge, and B does.
  alignas(16) std::array<float, 4> carriers = {};
};

// `a` and `b` are the slots of its bodies.
TurningRecord TurningRecordOf(const SolveContext& context, const Manifold& manifold, uint32_t a,
                              uint32_t b);

// Where a body is, some way into a tick.
struct SubstepPose {
  TwistRow travel;
  Quat rotation;
  Vec3 next_turn;  // in the coming sub-step, for the room that a curve gives; may be left out
};

// Of a body that keeps the velocity that it has.
SubstepPose SteadyPose(const BodyMotion& motion, float seconds);

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_TURNING_H_
