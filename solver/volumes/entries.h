#ifndef TAUT_SOLVER_VOLUMES_ENTRIES_H_
#define TAUT_SOLVER_VOLUMES_ENTRIES_H_

#include <span>

#include "solver/state/state.h"

namespace taut {

// As a tick ends: launches what has entered a pad, and wakes what a volume has come to or moves
// round. `entered` is in no particular order, and is sorted here.
void AnswerEntries(State& state, std::span<SensorOverlap> entered);

}  // namespace taut

#endif  // TAUT_SOLVER_VOLUMES_ENTRIES_H_
