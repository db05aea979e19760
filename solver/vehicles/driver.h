// From a vehicle's input to its gear, its steering and the forces at its rims, once a tick.
#ifndef TAUT_SOLVER_VEHICLES_DRIVER_H_
#define TAUT_SOLVER_VEHICLES_DRIVER_H_

#include "solver/state/vehicle_records.h"

namespace taut {

// Forces are of all wheels together, at their rims.
struct Controls {
  int gear = 0;
  float shift_seconds = 0;
  float steering_angle = 0;
  float drive = 0;  // N, forwards
  float brake = 0, handbrake = 0, engine_brake = 0;
  float max_rim_speed = 0;     // m/s, in this gear
  float track_difference = 0;  // m/s by which the left track should run faster than the right
};

// `speed` is the chassis' own, forwards over the ground. `grip` is the acceleration that its tyres
// can give.
Controls ControlsOf(const Vehicle& vehicle, float speed, float grip, float seconds);

// Of the engine, by the driven wheels' spins, or by the throttle while it drives none.
float RpmOf(const Vehicle& vehicle);

// The way that a wheel rolls, in the body's frame. The axles of all meet in one point (Ackermann).
Vec3 HeadingOf(const VehicleModel& model, const VehicleModel::Wheel& wheel, float steering_tangent);

}  // namespace taut

#endif  // TAUT_SOLVER_VEHICLES_DRIVER_H_
