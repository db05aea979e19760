// From a vehicle's properties to its model, and the keeping of its record.
#ifndef TAUT_SOLVER_VEHICLES_DEFINITION_H_
#define TAUT_SOLVER_VEHICLES_DEFINITION_H_

#include <memory>

#include "absl/status/statusor.h"
#include "solver/state/state.h"

namespace taut {

inline constexpr float kEarthGravity = 9.81F;  // m/s^2, for which defaults are rated
inline constexpr float kRpmPerSpin = 30 / kPi;

// Checks `properties.vehicle`, and that the body can be one.
absl::StatusOr<std::shared_ptr<const VehicleModel>> BuildVehicleModel(
    const BodyProperties& properties, const Geometry* geometry, const MassProperties& mass);

// Gives the body a record, or takes it away if `model` is null. It keeps what still fits.
void InstallVehicle(State& state, uint32_t body, const std::shared_ptr<const VehicleModel>& model);
void RehashVehicle(State& state, uint32_t slot);

absl::Status CheckVehicleInput(const VehicleInput& input, const VehicleModel& model);
// For one that was saved.
absl::Status CheckVehicleState(const VehicleState& state, const VehicleModel& model);

}  // namespace taut

#endif  // TAUT_SOLVER_VEHICLES_DEFINITION_H_
