// The rows of a batch's wheels: a spring, a bump stop and a tyre, with the wheel's own spin.
#ifndef TAUT_SOLVER_VEHICLES_VEHICLE_ROWS_H_
#define TAUT_SOLVER_VEHICLES_VEHICLE_ROWS_H_

#include <span>
#include <vector>

#include "solver/scalar/row.h"
#include "solver/vehicles/driver.h"
#include "solver/vehicles/tyre.h"
#include "solver/vehicles/wheel_caster.h"

namespace taut {

// Before the solve: adds the air's drag and downforce to each awake vehicle's force, and keeps
// awake those that are driven or carried.
void LoadVehicles(State& state, const WheelCaster& caster);

class VehicleRows {
 public:
  void Run(const ScalarJob& job, const WheelCaster& caster, const Pass& pass);
  // Returns what the world's hash gains.
  uint64_t Store(const ScalarJob& job, Accepted accepted);

 private:
  struct Wheel {
    RowBody ground;
    ScalarRow normal, forward, sideways;
    WheelContact contact;
    Vec3 heading;         // in the body's frame
    float rise = 1;       // of the normal, along the vehicle's up
    Planar belt, peak;    // the velocity of the ground's surface, and the slip of the tyre's peak
    float side_grip = 1;  // a factor on the sideways row, which makes an ellipse of the circle
    float compression = 0;
    float spring = 0, bump = 0;  // impulses
    Planar tyre, slip;
    float speed = 0;  // of the hub, forwards over the ground
  };
  // Speeds and impulses are those of its rim.
  struct Shaft {
    // The speed that its brake leaves.
    float Braked(float unbraked) const {
      const float most = brake * inverse_mass;
      return unbraked + Clamp(brake_target - unbraked, brake_target < 0 ? 0 : -most,
                              brake_target > 0 ? 0 : most);
    }

    float inverse_mass = 0;
    float speed = 0;
    float free_speed = 0;  // with this sub-step's drive, and none of its impulses
    float traction = 0;    // the sum of its tyres' impulses
    float ground_speed = 0, allowed_slip = 0;
    float brake = 0;         // the most impulse
    float brake_target = 0;  // the speed that the brake holds it to
    float drive = 0, room = 0;
    float travel = 0;
  };
  struct Car {
    RowBody chassis;
    uint32_t slot;  // of the vehicle
    const VehicleModel* model;
    Controls controls;
    uint32_t first_wheel, first_shaft;
    float gravity;
    bool shares_ground;  // it stands on a dynamic body, so the order of cars matters
  };

  std::span<Wheel> WheelsOf(const Car& car) {
    return std::span(wheels_).subspan(car.first_wheel, car.model->wheels.size());
  }
  std::span<Shaft> ShaftsOf(const Car& car) {
    return std::span(shafts_).subspan(car.first_shaft, car.model->shafts.size());
  }

  void Add(const ScalarJob& job, uint32_t body, const WheelCaster& caster);
  void AimWheel(const ScalarJob& job, const Car& car, size_t index);
  void TurnShafts(const Car& car, float h);
  void SetBrakes(const Car& car, float h);
  void MeasureSprings(const Car& car, float seconds);
  void Solve(const ScalarJob& job, std::span<const Car* const> cars, const Pass& pass);
  void SolveSpring(const ScalarJob& job, const Car& car, size_t index, const Pass& pass);
  void SolveTyre(const Car& car, size_t index);
  void StoreWheel(const ScalarJob& job, const Car& car, size_t index, WheelState& state);

  std::vector<Car> cars_;
  std::vector<Wheel> wheels_;
  std::vector<Shaft> shafts_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_VEHICLES_VEHICLE_ROWS_H_
