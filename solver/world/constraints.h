#ifndef TAUT_SOLVER_WORLD_CONSTRAINTS_H_
#define TAUT_SOLVER_WORLD_CONSTRAINTS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "solver/state/state.h"

namespace taut {

// Creates a constraint that once existed, at `frames` and not where its definition would place it
// now. The frames' rotations are of unit length. Returns its slot.
absl::StatusOr<uint32_t> AddPlacedJoint(State& state, const ConstraintDef& def,
                                        const LocalFrames& frames);

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_CONSTRAINTS_H_
