#ifndef TAUT_SOLVER_CONTACTS_MANIFOLDS_OF_H_
#define TAUT_SOLVER_CONTACTS_MANIFOLDS_OF_H_

#include <cstdint>

#include "solver/state/state.h"

namespace taut {

// Calls visit(other body, manifold) for each of the body's manifolds, in no fixed order.
void ForEachManifoldOf(const State& state, uint32_t slot, auto&& visit) {
  state.pairs.ForEach(slot, [&](uint32_t pair, uint32_t other) {
    for (uint32_t next = state.pairs[pair].manifold; next != kNone;
         next = state.manifolds[next].next)
      visit(other, state.manifolds[next]);
  });
}

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_MANIFOLDS_OF_H_
