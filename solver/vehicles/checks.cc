#include "solver/vehicles/checks.h"

#include <algorithm>
#include <functional>

#include "absl/strings/str_cat.h"
#include "taut/embed/checks.h"
#include "taut/embed/vec.h"

namespace taut {
namespace {

constexpr float kMaxLoad = 1e15F;                  // N or N m
constexpr float kMinSize = 1e-3F, kMaxSize = 100;  // m
constexpr size_t kMaxListed = 32;

// Keeps the first error.
class Checker {
 public:
  const absl::Status& status() const { return status_; }

  void Add(const absl::Status& status) { status_.Update(status); }
  void Range(absl::string_view field, std::optional<float> value, float low, float high) {
    if (value) Add(CheckRange(field, *value, low, high));
  }
  void Each(absl::string_view field, const std::vector<float>& values, float low, float high) {
    if (values.size() > kMaxListed)
      return Add(FieldError(field, absl::StrCat("must have at most ", kMaxListed, " items")));
    for (size_t i = 0; i < values.size(); ++i)
      Range(absl::StrCat(field, "[", i, "]"), values[i], low, high);
  }

 private:
  absl::Status status_;
};

absl::Status CheckWheel(const WheelProperties& wheel) {
  Checker check;
  check.Add(CheckComponents("position", wheel.position, 1e3));
  check.Range("radius", wheel.radius, kMinSize, kMaxSize);
  check.Range("width", wheel.width, kMinSize, kMaxSize);
  check.Range("steering", wheel.steering, -1, 1);
  check.Range("drive", wheel.drive, 0, 1000);
  return check.status();
}

void CheckChassis(const VehicleProperties& p, Checker& check) {
  check.Range("suspension.travel", p.suspension.travel, kMinSize, kMaxSize);
  check.Range("suspension.frequency", p.suspension.frequency, 0.1F, 100);
  check.Range("suspension.damping_ratio", p.suspension.damping_ratio, 0, 100);
  check.Range("suspension.anti_roll", p.suspension.anti_roll, 0, 10);
  check.Range("suspension.roll_center_height", p.suspension.roll_center_height, 0, kMaxSize);
  check.Range("tyre.friction", p.tyre.friction, 0, limits::kMaxFriction);
  check.Range("tyre.peak_slip_ratio", p.tyre.peak_slip_ratio, 1e-3F, 0.5F);
  check.Range("tyre.peak_slip_angle", p.tyre.peak_slip_angle, 1e-3F, 0.5F);
  check.Range("tyre.sliding_grip", p.tyre.sliding_grip, 0, 1);
  check.Range("tyre.rolling_resistance", p.tyre.rolling_resistance, 0, 1);
  check.Range("brake_force", p.brake_force, 0, kMaxLoad);
  check.Range("handbrake_force", p.handbrake_force, 0, kMaxLoad);
  check.Range("max_steering_angle", p.max_steering_angle, 0, 1.2F);
  check.Range("steering_speed", p.steering_speed, 1e-3F, kInfinity);
  check.Range("downforce", p.downforce, 0, 1e9F);
  check.Range("air_drag", p.air_drag, 0, 1e9F);
}

void CheckDrivetrain(const VehicleProperties& p, Checker& check) {
  check.Range("engine.max_torque", p.engine.max_torque, 0, kMaxLoad);
  check.Range("engine.max_rpm", p.engine.max_rpm, 10, 1e5F);
  check.Range("engine.idle_rpm", p.engine.idle_rpm, 0, p.engine.max_rpm);
  check.Each("engine.torque_curve", p.engine.torque_curve, 0, 1);
  check.Range("engine.braking", p.engine.braking, 0, 1);
  check.Each("gearbox.ratios", p.gearbox.ratios, 0.01F, 1000);
  if (!std::ranges::is_sorted(p.gearbox.ratios, std::greater()))
    check.Add(FieldError("gearbox.ratios", "must fall from first gear up"));
  check.Range("gearbox.reverse_ratio", p.gearbox.reverse_ratio, 0.01F, 1000);
  check.Range("gearbox.final_drive", p.gearbox.final_drive, 1e-3F, 1000);
  check.Range("gearbox.shift_seconds", p.gearbox.shift_seconds, 0, 10);
  check.Range("differential_lock", p.differential_lock, 0, 1);
}

}  // namespace

absl::Status CheckVehicleProperties(const VehicleProperties& properties) {
  if (properties.wheels.size() > limits::kMaxWheels)
    return FieldError("wheels", absl::StrCat("must have at most ", limits::kMaxWheels, " items"));
  for (size_t i = 0; i < properties.wheels.size(); ++i)
    TAUT_RETURN_IF_ERROR(Within(absl::StrCat("wheels[", i, "]"), CheckWheel(properties.wheels[i])));
  TAUT_RETURN_IF_ERROR(CheckDirection("forward", properties.forward));
  if (properties.forward.y != 0)
    return FieldError("forward", "must be at right angles to Y, which is up");
  if (properties.cast > WheelCast::kCylinder) return FieldError("cast", "is not a known kind");
  Checker check;
  CheckChassis(properties, check);
  CheckDrivetrain(properties, check);
  return check.status();
}

}  // namespace taut
