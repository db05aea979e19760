// proto/taut/v1/vehicle.proto has the ranges, and the defaults that are left out here.
#ifndef TAUT_VEHICLE_H_
#define TAUT_VEHICLE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "taut/fields.h"
#include "taut/limits.h"
#include "taut/types.h"

namespace taut {

enum class WheelCast : uint8_t {
  kRay,
  kCylinder,  // it rolls over kerbs and gaps, and costs more
};

// One wheel of a vehicle. It is no body, and finds the ground by a cast.
struct WheelProperties {
  Vec3 position;                  // m; of the hub, in the body's frame, with the vehicle at rest
  std::optional<float> radius;    // m
  std::optional<float> width;     // m
  std::optional<float> steering;  // its share of the steering angle, from -1 to 1
  float drive = 1;                // its weight in the split of the engine's torque
  std::optional<bool> handbrake;

  static constexpr void ListFields(auto& field) {
    using T = WheelProperties;
    field("position", &T::position);
    field("radius", &T::radius);
    field("width", &T::width);
    field("steering", &T::steering);
    field("drive", &T::drive);
    field("handbrake", &T::handbrake);
  }
};

// The springs and dampers of a vehicle. Each is rated for the load that its wheel has at rest.
struct Suspension {
  std::optional<float> travel;     // m, each way from rest
  std::optional<float> frequency;  // Hz
  float damping_ratio = 0.5F;
  float anti_roll = 0.5F;  // the stiffness of the bar between two wheels, on a spring's
  std::optional<float> roll_center_height;  // m above the ground, where side forces act

  static constexpr void ListFields(auto& field) {
    using T = Suspension;
    field("travel", &T::travel);
    field("frequency", &T::frequency);
    field("damping_ratio", &T::damping_ratio);
    field("anti_roll", &T::anti_roll);
    field("roll_center_height", &T::roll_center_height);
  }
};

// A tyre's force grows evenly with its slip up to a peak, and falls to `sliding_grip` at four times
// that slip.
struct Tyre {
  float friction = 1.6F;  // it is combined with the ground's, as for a contact
  float peak_slip_ratio = 0.1F;
  float peak_slip_angle = 0.1F;       // its tangent
  float sliding_grip = 0.8F;          // a share of the peak
  float rolling_resistance = 0.015F;  // a share of the load

  static constexpr void ListFields(auto& field) {
    using T = Tyre;
    field("friction", &T::friction);
    field("peak_slip_ratio", &T::peak_slip_ratio);
    field("peak_slip_angle", &T::peak_slip_angle);
    field("sliding_grip", &T::sliding_grip);
    field("rolling_resistance", &T::rolling_resistance);
  }
};

// What drives a vehicle.
struct Engine {
  std::optional<float> max_torque;  // N m
  float max_rpm = 6000;
  float idle_rpm = 900;
  std::vector<float> torque_curve;  // shares of `max_torque`, evenly from 0 to `max_rpm`
  float braking = 0.1F;             // the share of `max_torque` that holds it back at `max_rpm`

  static constexpr void ListFields(auto& field) {
    using T = Engine;
    field("max_torque", &T::max_torque);
    field("max_rpm", &T::max_rpm);
    field("idle_rpm", &T::idle_rpm);
    field("torque_curve", &T::torque_curve);
    field("braking", &T::braking);
  }
};

// The ratios between the engine and the wheels.
struct Gearbox {
  std::vector<float> ratios;  // from first gear up
  float reverse_ratio = 3.2F;
  std::optional<float> final_drive;
  float shift_seconds = 0.2F;  // without drive

  static constexpr void ListFields(auto& field) {
    using T = Gearbox;
    field("ratios", &T::ratios);
    field("reverse_ratio", &T::reverse_ratio);
    field("final_drive", &T::final_drive);
    field("shift_seconds", &T::shift_seconds);
  }
};

// Puts a dynamic body on wheels or tracks. Its up is its own Y axis. What is left out follows from
// its shape and its mass.
struct VehicleProperties {
  std::vector<WheelProperties> wheels;
  Vec3 forward = {0, 0, 1};  // in the body's frame
  bool tracked = false;      // each side's wheels turn together, and it steers by their speeds
  WheelCast cast = WheelCast::kRay;
  Suspension suspension;
  Tyre tyre;
  Engine engine;
  Gearbox gearbox;
  float differential_lock = 0.5F;        // from open to locked
  std::optional<float> brake_force;      // N, of all wheels
  std::optional<float> handbrake_force;  // N, likewise
  float max_steering_angle = 0.6F;       // rad
  float steering_speed = 2.5F;           // rad/s
  bool assists = true;            // anti-lock brakes, traction control, and less steering at speed
  float downforce = 0;            // N/(m/s)^2
  std::optional<float> air_drag;  // N/(m/s)^2

  static constexpr void ListFields(auto& field) {
    using T = VehicleProperties;
    field("wheels", &T::wheels, {.max_items = limits::kMaxWheels});
    field("forward", &T::forward);
    field("tracked", &T::tracked);
    field("cast", &T::cast);
    field("suspension", &T::suspension, {.omit_if_empty = true});
    field("tyre", &T::tyre, {.omit_if_empty = true});
    field("engine", &T::engine, {.omit_if_empty = true});
    field("gearbox", &T::gearbox, {.omit_if_empty = true});
    field("differential_lock", &T::differential_lock);
    field("brake_force", &T::brake_force);
    field("handbrake_force", &T::handbrake_force);
    field("max_steering_angle", &T::max_steering_angle);
    field("steering_speed", &T::steering_speed);
    field("assists", &T::assists);
    field("downforce", &T::downforce);
    field("air_drag", &T::air_drag);
  }
};

// What a driver asks of a vehicle. It holds until the next input.
struct VehicleInput {
  float throttle = 0;       // from -1 to 1; against the motion it brakes, and then reverses
  float steering = 0;       // from -1, to the left, to 1
  float brake = 0;          // from 0 to 1
  float handbrake = 0;      // likewise
  std::optional<int> gear;  // -1 is reverse and 0 neutral; automatic if left out
  bool operator==(const VehicleInput&) const = default;

  static constexpr void ListFields(auto& field) {
    using T = VehicleInput;
    field("throttle", &T::throttle);
    field("steering", &T::steering);
    field("brake", &T::brake);
    field("handbrake", &T::handbrake);
    field("gear", &T::gear);
  }
};

// A wheel as the latest tick left it.
struct WheelState {
  Vec3 position;          // m; of the hub, in the body's frame
  Quat rotation;          // in the body's frame; the wheel's X axis is its axle, to the right
  float angle = 0;        // rad that it has rolled forwards, within a turn
  float spin = 0;         // rad/s, forwards
  float compression = 0;  // m, from rest
  BodyId ground = 0;      // 0 in the air, where the rest is 0 too
  uint32_t ground_material = 0;
  float slip_ratio = 0;  // above 0 as it spins forwards
  float slip_angle = 0;  // a tangent; above 0 as it slides to the right
  float load = 0;        // N
  float traction = 0;    // N, forwards
  float side_force = 0;  // N, to the right
  bool operator==(const WheelState&) const = default;

  static constexpr void ListFields(auto& field) {
    using T = WheelState;
    field("position", &T::position);
    field("rotation", &T::rotation);
    field("angle", &T::angle);
    field("spin", &T::spin);
    field("compression", &T::compression);
    field("ground", &T::ground, {.id = IdSpace::kBody});
    field("ground_material", &T::ground_material);
    field("slip_ratio", &T::slip_ratio);
    field("slip_angle", &T::slip_angle);
    field("load", &T::load);
    field("traction", &T::traction);
    field("side_force", &T::side_force);
  }
};

// A vehicle as the latest tick left it.
struct VehicleState {
  BodyId id = 0;
  int gear = 1;  // -1 is reverse and 0 neutral
  float rpm = 0;
  float shift_seconds = 0;   // until the gear engages
  float steering_angle = 0;  // rad, to the right
  std::vector<WheelState> wheels;
  bool operator==(const VehicleState&) const = default;

  static constexpr void ListFields(auto& field) {
    using T = VehicleState;
    field("id", &T::id, {.id = IdSpace::kBody});
    field("gear", &T::gear);
    field("rpm", &T::rpm);
    field("shift_seconds", &T::shift_seconds);
    field("steering_angle", &T::steering_angle);
    field("wheels", &T::wheels, {.max_items = limits::kMaxWheels});
  }
};

}  // namespace taut

#endif  // TAUT_VEHICLE_H_
