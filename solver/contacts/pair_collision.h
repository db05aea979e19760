// Collides a pair of bodies over the coming tick.
#ifndef TAUT_SOLVER_CONTACTS_PAIR_COLLISION_H_
#define TAUT_SOLVER_CONTACTS_PAIR_COLLISION_H_

#include "solver/contacts/fixed_neighbors.h"
#include "solver/contacts/manifold_builder.h"
#include "solver/state/state.h"

namespace taut {

// What is the same for every pair of a tick.
struct CollisionHorizon {
  explicit CollisionHorizon(const State& state);

  float margin;
  float ticks, seconds;  // that the solver looks ahead
};

// Fills in `query`, to which the result refers, and `collision`.
PairFrame CollidePair(State& state, const AwakePair& pair, const CollisionHorizon& horizon,
                      PairNeighbors& neighbors, CollideQuery& query, Collision& collision);

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_PAIR_COLLISION_H_
