#ifndef TAUT_SOLVER_COLLISION_SHELVES_H_
#define TAUT_SOLVER_COLLISION_SHELVES_H_

#include "solver/state/body_records.h"

namespace taut {

// Where the next tick puts the body.
inline Shelf ShelfFor(const Body& body) {
  if (body.geometry == nullptr || body.activity == Activity::kSetAside) return Shelf::kNowhere;
  if (body.presence == Presence::kSensor) return Shelf::kSensors;
  if (body.presence == Presence::kQueryOnly) return Shelf::kQueryOnly;
  if (body.awake()) return Shelf::kMoving;
  return body.dynamic() ? Shelf::kSleeping : Shelf::kFixed;
}

}  // namespace taut

#endif  // TAUT_SOLVER_COLLISION_SHELVES_H_
