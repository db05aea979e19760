#ifndef TAUT_SOLVER_WORLD_INVARIANTS_H_
#define TAUT_SOLVER_WORLD_INVARIANTS_H_

#include "absl/status/status.h"
#include "solver/state/state.h"

namespace taut {

// Checks a whole world between ticks: its ids, counts, trees, pairs, joints, awake lists, sleeping
// islands and running hash. An error is INTERNAL, and says which invariant is broken. It takes time
// in proportion to the world, and allocates nothing unless it fails.
absl::Status CheckInvariants(const State& state);

// Aborts on a broken invariant, in a build with assertions.
void AssertInvariants(const State& state);

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_INVARIANTS_H_
