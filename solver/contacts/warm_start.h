// Carries a pair's forces over from its old manifolds to its new ones.
#ifndef TAUT_SOLVER_CONTACTS_WARM_START_H_
#define TAUT_SOLVER_CONTACTS_WARM_START_H_

#include <span>

#include "solver/contacts/manifold_builder.h"

namespace taut {

// Adds the forces of an old manifold to the new one that faces the same way, each to the nearest
// point. One on the same children and materials comes first.
// The total is kept even where points come and go, which matching by feature would lose.
void InheritForces(const PairFrame& frame, const Manifold& old, std::span<Manifold> manifolds);

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_WARM_START_H_
