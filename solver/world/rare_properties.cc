#include "solver/world/rare_properties.h"

#include <variant>

#include "taut/embed/checks.h"
#include "taut/embed/vec.h"

namespace taut {
namespace {

constexpr float kMaxLoad = 1e15F;                         // N or N m
constexpr float kMinDensity = 1e-3F, kMaxDensity = 1e5F;  // kg/m^3
constexpr float kMaxCoefficient = 100;

absl::Status Check(std::monostate /*none*/) { return absl::OkStatus(); }

absl::Status Check(const Fluid& fluid) {
  TAUT_RETURN_IF_ERROR(CheckRange("fluid.density", fluid.density, kMinDensity, kMaxDensity));
  TAUT_RETURN_IF_ERROR(CheckRange("fluid.drag", fluid.drag, 0, kMaxCoefficient));
  TAUT_RETURN_IF_ERROR(
      CheckRange("fluid.viscous_drag", fluid.viscous_drag, 0, limits::kMaxDamping));
  TAUT_RETURN_IF_ERROR(CheckRange("fluid.wave_damping", fluid.wave_damping, 0, kMaxCoefficient));
  return CheckLength("fluid.current", fluid.current, limits::kMaxSpeed);
}

absl::Status Check(const GravityField& field) {
  TAUT_RETURN_IF_ERROR(
      CheckLength("gravity_field.acceleration", field.acceleration, limits::kMaxGravity));
  return CheckRange("gravity_field.attraction", field.attraction, -limits::kMaxGravity,
                    limits::kMaxGravity);
}

absl::Status Check(const Wind& wind) {
  TAUT_RETURN_IF_ERROR(CheckLength("wind.velocity", wind.velocity, limits::kMaxSpeed));
  TAUT_RETURN_IF_ERROR(CheckRange("wind.density", wind.density, kMinDensity, kMaxDensity));
  return CheckRange("wind.drag", wind.drag, 0, kMaxCoefficient);
}

absl::Status Check(const LaunchPad& pad) {
  return CheckLength("launch_pad.velocity", pad.velocity, limits::kMaxSpeed);
}

absl::Status CheckSurface(const BodyProperties& p) {
  TAUT_RETURN_IF_ERROR(CheckLength("surface_velocity", p.surface_velocity, limits::kMaxSpeed));
  TAUT_RETURN_IF_ERROR(CheckRange("rolling_resistance", p.rolling_resistance, 0, 1));
  if (p.friction_combine > CombineRule::kMaximum)
    return FieldError("friction_combine", "is not a known rule");
  if (p.restitution_combine > CombineRule::kMaximum)
    return FieldError("restitution_combine", "is not a known rule");
  return p.one_way == Vec3{} ? absl::OkStatus() : CheckDirection("one_way", p.one_way);
}

absl::Status CheckFracture(const BodyProperties& p, const Shape* shape) {
  TAUT_RETURN_IF_ERROR(CheckRange("fracture.impulse", p.fracture->impulse, 0, kInfinity));
  TAUT_RETURN_IF_ERROR(CheckRange("fracture.radius", p.fracture->radius, 0, limits::kMaxLength));
  const auto* compound = shape == nullptr ? nullptr : std::get_if<CompoundDef>(&shape->def());
  if (compound == nullptr || p.presence != Presence::kSolid)
    return FieldError("fracture", "needs a solid compound");
  if (p.center_of_mass || p.inertia)
    return FieldError("fracture",
                      "needs a body whose `center_of_mass` and `inertia` follow from its shape");
  return CheckRange("fracture.first_piece_id", p.fracture->first_piece_id, 1,
                    static_cast<double>(kFirstAssignedId - compound->children.size()));
}

}  // namespace

absl::Status CheckRareProperties(const BodyProperties& properties, const Shape* shape) {
  TAUT_RETURN_IF_ERROR(CheckName(properties.name));
  TAUT_RETURN_IF_ERROR(CheckSurface(properties));
  TAUT_RETURN_IF_ERROR(CheckLength("constant_force", properties.constant_force, kMaxLoad));
  TAUT_RETURN_IF_ERROR(CheckLength("constant_torque", properties.constant_torque, kMaxLoad));
  TAUT_RETURN_IF_ERROR(std::visit([](const auto& kind) { return Check(kind); }, properties.volume));
  if (properties.volume.index() != 0 && properties.presence != Presence::kSensor)
    return FieldError("presence", "a fluid, a field, a wind or a pad must be a sensor");
  return properties.fracture ? CheckFracture(properties, shape) : absl::OkStatus();
}

}  // namespace taut
