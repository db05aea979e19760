// Lets bodies cross the seams of a floor made of flush boxes. A box knows nothing of its
// neighbours, so a body that rests or lands a little below their common surface would hit the next
// one's edge.
#ifndef TAUT_SOLVER_CONTACTS_SEAMS_H_
#define TAUT_SOLVER_CONTACTS_SEAMS_H_

#include "solver/state/state.h"

namespace taut {

bool IsOnEdgeOfBox(const PlacedShape& a, const LocalManifold& manifold);

// For this tick, turns off each contact with an edge that lies in the plane of a face which the
// same body meets. That face holds the body instead.
void SmoothSeams(State& state);

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_SEAMS_H_
