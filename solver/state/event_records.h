// What has begun, and is owed an end.
#ifndef TAUT_SOLVER_STATE_EVENT_RECORDS_H_
#define TAUT_SOLVER_STATE_EVENT_RECORDS_H_

#include <cstdint>
#include <optional>

#include "solver/core/tracked_array.h"
#include "taut/step.h"

namespace taut {

// Two bodies that touch, or are about to.
struct ContactPair {
  uint32_t a = kNone, b = kNone;
  BodyId listener = 0;  // the `id` of its kContactBegan, once that has been raised
  // An impact that the solver started on as the last tick ended, and finishes in the next. It is
  // as the body with the lower id sees it.
  std::optional<EventContact> arrival;
};

// The body B is inside the sensor A.
struct SensorOverlap {
  uint32_t a = kNone, b = kNone;
};

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_EVENT_RECORDS_H_
