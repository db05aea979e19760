#ifndef TAUT_SOLVER_VEHICLES_CHECKS_H_
#define TAUT_SOLVER_VEHICLES_CHECKS_H_

#include "absl/status/status.h"
#include "taut/vehicle.h"

namespace taut {

// Of the values that are given.
absl::Status CheckVehicleProperties(const VehicleProperties& properties);

}  // namespace taut

#endif  // TAUT_SOLVER_VEHICLES_CHECKS_H_
