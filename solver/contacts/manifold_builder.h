// Turns the manifolds of a collision into manifolds for the solver.
#ifndef TAUT_SOLVER_CONTACTS_MANIFOLD_BUILDER_H_
#define TAUT_SOLVER_CONTACTS_MANIFOLD_BUILDER_H_

#include <span>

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

// Adds the forces of an old manifold to the new one that faces the same way, each to the nearest
// point. One on the same children and materials comes first.
// The total is kept even where points come and go, which matching by feature would lose.
void InheritForces(const PairFrame& frame, const Manifold& old, std::span<Manifold> manifolds);

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_MANIFOLD_BUILDER_H_
