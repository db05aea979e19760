#include "solver/vehicles/driver.h"

#include <algorithm>
#include <cmath>

#include "solver/vehicles/definition.h"

namespace taut {
namespace {

constexpr float kCrawl = 0.5F;  // m/s below which it may change direction

// Rpm of the engine for each m/s of the rims.
float GearingOf(const VehicleModel& model, int gear) {
  const Gearbox& gearbox = model.given.gearbox;
  if (gear == 0) return 0;
  return kRpmPerSpin * *gearbox.final_drive *
         (gear < 0 ? gearbox.reverse_ratio : gearbox.ratios[gear - 1]) / model.radius;
}

float TorqueAt(const Engine& engine, float rpm) {
  const std::vector<float>& curve = engine.torque_curve;
  const float place = Clamp(rpm / engine.max_rpm, 0, 1) * static_cast<float>(curve.size() - 1);
  const auto below = static_cast<size_t>(place);
  const float share = place - static_cast<float>(below);
  return *engine.max_torque *
         ((1 - share) * curve[below] + share * curve[std::min(below + 1, curve.size() - 1)]);
}

// By the speed over the ground, so that wheelspin does not make it hunt. It changes up the sooner
// the less throttle it has, and down only well below that.
int AutomaticGear(const Vehicle& vehicle, float speed) {
  const VehicleModel& model = *vehicle.model;
  const float throttle = vehicle.input.throttle;
  const int gear = vehicle.state.gear;
  if (throttle < 0 && speed < kCrawl) return -1;
  if (gear <= 0) return throttle > 0 && speed > -kCrawl ? 1 : gear;
  if (vehicle.state.shift_seconds > 0) return gear;
  const float change_up = model.given.engine.max_rpm * (0.5F + 0.35F * Max(throttle, 0));
  if (gear < model.top_gear() && speed * GearingOf(model, gear) > change_up) return gear + 1;
  return gear > 1 && speed * GearingOf(model, gear - 1) < 0.75F * change_up ? gear - 1 : gear;
}

// At the speed v, an angle above  wheelbase grip / v^2  asks for more than the tyres have.
float SteeringAngle(const Vehicle& vehicle, float speed, float grip, float seconds) {
  const VehicleProperties& p = vehicle.model->given;
  float most = p.max_steering_angle;
  if (p.assists && !p.tracked && speed != 0)
    most =
        Min(vehicle.model->wheelbase * grip / (speed * speed) + p.tyre.peak_slip_angle / 4, most);
  const float angle = vehicle.state.steering_angle, step = p.steering_speed * seconds;
  return Clamp(vehicle.input.steering * most, angle - step, angle + step);
}

}  // namespace

Controls ControlsOf(const Vehicle& vehicle, float speed, float grip, float seconds) {
  const VehicleModel& model = *vehicle.model;
  const VehicleProperties& p = model.given;
  const VehicleInput& input = vehicle.input;
  Controls controls = {.gear = input.gear ? *input.gear : AutomaticGear(vehicle, speed),
                       .steering_angle = SteeringAngle(vehicle, speed, grip, seconds)};
  const bool shifts =
      controls.gear != vehicle.state.gear && controls.gear > 0 && vehicle.state.gear > 0;
  controls.shift_seconds =
      shifts ? p.gearbox.shift_seconds : Max(vehicle.state.shift_seconds - seconds, 0);
  const float direction = controls.gear < 0 ? -1 : 1;
  const float throttle = input.gear ? std::fabs(input.throttle) : direction * input.throttle;
  controls.brake = Max(input.brake, -throttle) * *p.brake_force;
  controls.handbrake = input.handbrake * *p.handbrake_force;
  if (p.tracked) {
    // It turns on the spot at about twice its steering angle in a second.
    const float yaw_rate = 2 * controls.steering_angle /
                           Max(1, 4 * p.max_steering_angle * std::fabs(speed) / Max(grip, 1e-6F));
    controls.track_difference = yaw_rate * model.track_width;
  }
  if (controls.gear == 0 || controls.shift_seconds > 0) return controls;

  const float gearing = GearingOf(model, controls.gear);
  const float rpm = vehicle.state.rpm;
  controls.max_rim_speed = p.engine.max_rpm / gearing;
  controls.drive = direction * Max(throttle, 0) * TorqueAt(p.engine, rpm) * gearing / kRpmPerSpin;
  const float revs = Max(rpm - p.engine.idle_rpm, 0) / p.engine.max_rpm;
  if (throttle <= 0)
    controls.engine_brake = p.engine.braking * revs * *p.engine.max_torque * gearing / kRpmPerSpin;
  return controls;
}

float RpmOf(const Vehicle& vehicle) {
  const VehicleModel& model = *vehicle.model;
  const Engine& engine = model.given.engine;
  if (vehicle.state.gear == 0)
    return engine.idle_rpm + std::fabs(vehicle.input.throttle) * (engine.max_rpm - engine.idle_rpm);
  float speed = 0, weight = 1e-9F;
  for (size_t i = 0; i < model.wheels.size(); ++i) {
    const float drive = model.shafts[model.wheels[i].shaft].drive;
    speed += drive * vehicle.state.wheels[i].spin * model.wheels[i].radius;
    weight += drive;
  }
  return Clamp(std::fabs(speed) / weight * GearingOf(model, vehicle.state.gear), engine.idle_rpm,
               engine.max_rpm);
}

Vec3 HeadingOf(const VehicleModel& model, const VehicleModel::Wheel& wheel,
               float steering_tangent) {
  if (wheel.steering == 0 || steering_tangent == 0) return model.forward;
  const float nearness = Max(1 - steering_tangent * wheel.across / model.wheelbase, 0.25F);
  return Normalized(nearness * model.forward + (wheel.steering * steering_tangent) * model.right);
}

}  // namespace taut
