// Turns the manifolds of a collision into manifolds for the solver.
#ifndef TAUT_SOLVER_CONTACTS_MANIFOLD_BUILDER_H_
#define TAUT_SOLVER_CONTACTS_MANIFOLD_BUILDER_H_

#include "solver/state/state.h"

namespace taut {

// Friction acts at the middle of the points, so one this far above the deepest barely counts.
inline constexpr float kBearingDepth = 0.005F;  // m
inline constexpr float kBearingShare = 0.05F;   // of the thickness, if that is less
inline constexpr float kLeastBearing = 1e-3F;

// Vectors run from B's centre of mass.
struct PairFrame {
  const Body& a;
  const Body& b;
  Vec3 center_a;
  Vec3 travel;          // of B relative to A, as far ahead as the solver looks
  Vec3 turn_a, turn_b;  // rotation vectors, likewise
  // What the manifolds came from. Its travel may include what the turn of A does near B.
  const CollideQuery& query;
  bool turns = false;  // its manifolds follow the bodies' rotation
  // The query is for B moved this far already, and for the bodies' rotations at that time.
  Vec3 advance;
  uint16_t time = 0;  // as in ManifoldEdges
};

// Sets all of `manifold` but its hash and its link. It has no forces.
void BuildManifold(const PairFrame& frame, const LocalManifold& local, Manifold& manifold);

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_MANIFOLD_BUILDER_H_
