// A body's sleep events follow the difference between how it is and what was last said of it, so
// they alternate whatever woke it.
#ifndef TAUT_SOLVER_EVENTS_SLEEP_EVENTS_H_
#define TAUT_SOLVER_EVENTS_SLEEP_EVENTS_H_

#include <cstdint>
#include <span>

#include "solver/state/state.h"

namespace taut {

// After an edit to a body's properties: the first to ask for sleep events sets where they start.
void StartSleepEvents(State& state, uint32_t slot);

// As a tick ends. `changed` has every body that was awake or edited.
void RaiseSleepEvents(State& state, std::span<const uint32_t> changed);

}  // namespace taut

#endif  // TAUT_SOLVER_EVENTS_SLEEP_EVENTS_H_
