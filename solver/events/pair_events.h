// Raising the events that concern two bodies.
#ifndef TAUT_SOLVER_EVENTS_PAIR_EVENTS_H_
#define TAUT_SOLVER_EVENTS_PAIR_EVENTS_H_

#include <cstdint>
#include <optional>

#include "solver/state/state.h"

namespace taut {

void RaisePairEvent(State& state, EventKind kind, uint32_t slot, uint32_t other,
                    const std::optional<EventContact>& contact = std::nullopt);

// With the ids in the order that its beginning had.
void RaiseContactEnded(State& state, const ContactPair& contact_pair);

// For the body that asks for a hit of that speed, if either does. `contact` is as the one with the
// lower id sees it.
void RaiseHit(State& state, uint32_t slot, uint32_t other, const EventContact& contact);

// Removes the stay, and raises its exit.
void EndSensorOverlap(State& state, uint32_t overlap);

// For a body that is about to be deleted or set aside.
void EndPairEvents(State& state, uint32_t slot);

// By id, kind and other id: threads, and the lists of a body's edges, raise events in any order.
void SortEventsFrom(State& state, uint32_t first);

}  // namespace taut

#endif  // TAUT_SOLVER_EVENTS_PAIR_EVENTS_H_
