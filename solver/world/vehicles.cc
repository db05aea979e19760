#include "absl/strings/str_cat.h"
#include "solver/state/activity.h"
#include "solver/vehicles/definition.h"
#include "solver/world/ids.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

absl::StatusOr<uint32_t> FindVehicle(const State& state, BodyId id) {
  TAUT_RETURN_IF_ERROR(FindBody(state, "id", id).status());
  if (const uint32_t slot = state.vehicle_slots.Find(id); slot != kNone) return slot;
  return FieldError("id", absl::StrCat("body ", id, " is not a vehicle"),
                    absl::StatusCode::kFailedPrecondition);
}

}  // namespace

absl::Status World::SetVehicleInput(BodyId id, const VehicleInput& input) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindVehicle(state, id));
  TAUT_RETURN_IF_ERROR(CheckVehicleInput(input, *state.vehicles[slot].model));
  // A game sends a parked driver's input on every tick, and that must let it sleep.
  if (input == state.vehicles[slot].input) return absl::OkStatus();
  state.vehicles.Edit(slot).input = input;
  RehashVehicle(state, slot);
  WakeBody(state, state.vehicles[slot].body);
  return absl::OkStatus();
}

absl::StatusOr<VehicleState> World::GetVehicleState(BodyId id) const {
  TAUT_ASSIGN_OR_RETURN(slot, FindVehicle(impl_->state, id));
  return impl_->state.vehicles[slot].state;
}

std::vector<VehicleState> World::VehicleStates() const {
  const State& state = impl_->state;
  std::vector<VehicleState> states;
  for (const BodyId id : state.vehicle_slots.SortedIds())
    states.push_back(state.vehicles[state.vehicle_slots.Find(id)].state);
  return states;
}

}  // namespace taut
