// Takes out of the simulation the bodies that left the world or went non-finite.
#ifndef TAUT_SOLVER_STEP_SET_ASIDE_H_
#define TAUT_SOLVER_STEP_SET_ASIDE_H_

#include <cstdint>

#include "solver/state/state.h"

namespace taut {

struct LostBody {
  uint32_t slot;
  EventKind reason;
};

// Stops the body where it is, parts it from its contacts and joints, and reports it.
void SetAside(State& state, const LostBody& lost);

}  // namespace taut

#endif  // TAUT_SOLVER_STEP_SET_ASIDE_H_
