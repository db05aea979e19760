// Turns the manifolds of a collision into manifolds for the solver.
#ifndef TAUT_SOLVER_CONTACTS_MANIFOLD_BUILDER_H_
#define TAUT_SOLVER_CONTACTS_MANIFOLD_BUILDER_H_

#include "solver/state/state.h"

namespace taut {

// Vectors run from B's centre of mass.
struct PairFrame {
  const Body& a;
  const Body& b;
  Vec3 center_a;
  Vec3 travel;          // of B relative to A, as far ahead as the solver looks
  Vec3 turn_a, turn_b;  // rotation vectors, likewise
  // What the manifolds came from. Its travel may include what the turn of A does near B.
  const CollideQuery& query;
};

Manifold BuildManifold(const PairFrame& frame, const LocalManifold& manifold);

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_MANIFOLD_BUILDER_H_
