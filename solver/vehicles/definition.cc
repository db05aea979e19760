#include "solver/vehicles/definition.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "solver/state/object_hash.h"
#include "solver/vehicles/checks.h"
#include "taut/embed/checks.h"

namespace taut {
namespace {

constexpr Vec3 kUp = {0, 1, 0};
constexpr float kUsualGroundFriction = 0.6F;

class ModelBuilder {
 public:
  ModelBuilder(const VehicleProperties& given, const Geometry& geometry, const MassProperties& mass)
      : bounds_(geometry.bounds), center_(mass.center_of_mass) {
    model_.given = given;
    model_.mass = mass.mass;
    model_.forward = Normalized(given.forward);
    model_.right = Cross(model_.forward, kUp);
    length_ = Dot(Abs(model_.forward), Size(bounds_));
    width_ = Dot(Abs(model_.right), Size(bounds_));
  }

  absl::StatusOr<std::shared_ptr<const VehicleModel>> Build() && {
    if (model_.given.wheels.empty()) PlaceWheels();
    TAUT_RETURN_IF_ERROR(AddWheels());
    ShareWeight();
    PairWheels();
    TAUT_RETURN_IF_ERROR(AddShafts());
    RateChassis();
    RateDrivetrain();
    return std::make_shared<const VehicleModel>(std::move(model_));
  }

 private:
  float DefaultRadius() const { return Clamp(0.08F * length_, 1e-3F, 100); }

  void PlaceWheels() {
    const int axles = model_.given.tracked ? 5 : 2;
    const Vec3 base = {Center(bounds_).x, bounds_.min.y + DefaultRadius() / 4, Center(bounds_).z};
    const float reach = (model_.given.tracked ? 0.38F : 0.31F) * length_;
    for (int axle = 0; axle < axles; ++axle) {
      const float along =
          reach * (1 - 2 * static_cast<float>(axle) / static_cast<float>(axles - 1));
      for (const float side : {-1.0F, 1.0F})
        model_.given.wheels.push_back(
            {base + along * model_.forward + (side * width_ / 2) * model_.right});
    }
  }

  absl::Status AddWheels() {
    Aabb span;  // X is along and Y across
    for (const WheelProperties& given : model_.given.wheels) {
      VehicleModel::Wheel& wheel = model_.wheels.emplace_back();
      wheel.position = given.position;
      wheel.radius = given.radius.value_or(DefaultRadius());
      wheel.along = Dot(given.position - center_, model_.forward);
      wheel.across = Dot(given.position - center_, model_.right);
      span = Union(span, {{wheel.along, wheel.across, 0}, {wheel.along, wheel.across, 0}});
      model_.radius += wheel.radius / static_cast<float>(model_.given.wheels.size());
      if (model_.given.cast != WheelCast::kCylinder) continue;
      TAUT_ASSIGN_OR_RETURN(
          cylinder,
          Shape::Create(CylinderDef{wheel.radius, given.width.value_or(0.6F * wheel.radius) / 2}));
      wheel.cylinder = cylinder;
    }
    model_.wheelbase = Max(Size(span).x, model_.radius);
    model_.track_width = Max(Size(span).y, model_.radius);
    middle_ = Center(span);
    for (size_t i = 0; i < model_.wheels.size(); ++i) {
      VehicleModel::Wheel& wheel = model_.wheels[i];
      const WheelProperties& given = model_.given.wheels[i];
      const bool in_front = !model_.given.tracked && wheel.along > middle_.x + model_.wheelbase / 8;
      wheel.steering = given.steering.value_or(in_front ? 1 : 0);
      wheel.handbrake = given.handbrake.value_or(!in_front) ? 1 : 0;
    }
    return absl::OkStatus();
  }

  // As equal springs would: in proportion to 1 + a . d, where d is from the wheels' mean, and a
  // makes the loads balance about the centre of mass.
  void ShareWeight() {
    const auto count = static_cast<float>(model_.wheels.size());
    Vec3 mean, spread;
    for (const VehicleModel::Wheel& wheel : model_.wheels)
      mean += (1 / count) * Vec3{wheel.along, wheel.across, 0};
    const auto offset = [&](const VehicleModel::Wheel& wheel) {
      return Vec3{wheel.along, wheel.across, 0} - mean;
    };
    for (const VehicleModel::Wheel& wheel : model_.wheels)
      spread += (1 / count) * Scale(offset(wheel), offset(wheel));
    const float least = 1e-4F * model_.radius * model_.radius;
    const Vec3 slope = {-mean.x / (spread.x + least), -mean.y / (spread.y + least), 0};
    float total = 0;
    for (VehicleModel::Wheel& wheel : model_.wheels)
      total += wheel.mass = Max(1 + Dot(slope, offset(wheel)), 0.1F);
    for (VehicleModel::Wheel& wheel : model_.wheels) wheel.mass *= model_.mass / total;
  }

  void PairWheels() {
    for (VehicleModel::Wheel& wheel : model_.wheels) {
      float least = model_.radius / 4;
      for (uint32_t i = 0; i < model_.wheels.size(); ++i) {
        const VehicleModel::Wheel& other = model_.wheels[i];
        const float miss =
            Length({other.along - wheel.along, other.across + wheel.across - 2 * middle_.y, 0});
        if (&other == &wheel || miss >= least) continue;
        least = miss;
        wheel.partner = i;
      }
    }
  }

  // The brakes of the front wheels are the stronger, since braking moves the weight there.
  absl::Status AddShafts() {
    constexpr float kSpinningShare = 0.06F;  // of the vehicle's mass
    const bool tracked = model_.given.tracked;
    model_.shafts.resize(tracked ? 2 : model_.wheels.size());
    VehicleModel::Shaft total;
    for (uint32_t i = 0; i < model_.wheels.size(); ++i) {
      VehicleModel::Wheel& wheel = model_.wheels[i];
      wheel.shaft = !tracked ? i : wheel.across > middle_.y ? 1 : 0;
      for (VehicleModel::Shaft* shaft : {&model_.shafts[wheel.shaft], &total}) {
        shaft->mass += kSpinningShare * wheel.mass;
        shaft->drive += model_.given.wheels[i].drive;
        shaft->brake += wheel.mass * (1 + 0.8F * (wheel.along - middle_.x) / model_.wheelbase);
        shaft->handbrake += wheel.handbrake;
      }
    }
    for (VehicleModel::Shaft& shaft : model_.shafts) {
      if (shaft.mass == 0) return FieldError("wheels", "tracks need wheels on both sides");
      shaft.drive /= Max(total.drive, 1e-9F);
      shaft.brake /= total.brake;
      shaft.handbrake /= Max(total.handbrake, 1);
    }
    return absl::OkStatus();
  }

  void RateChassis() {
    constexpr float kSag = 0.6F;         // of the travel
    constexpr float kRollMargin = 1.6F;  // on the side force that the tyres can give
    VehicleProperties& p = model_.given;
    const float travel =
        p.suspension.travel.emplace(p.suspension.travel.value_or(model_.radius / 2));
    p.suspension.frequency =
        p.suspension.frequency.value_or(std::sqrt(kEarthGravity / (kSag * travel)) / (2 * kPi));
    float height = 0;  // of the centre of mass
    for (const VehicleModel::Wheel& wheel : model_.wheels) {
      const Vec3 hub = wheel.position - center_;
      height = Max(height, wheel.radius - hub.y);
      const float size = wheel.cylinder ? wheel.cylinder->geometry().outer_radius : 0;
      model_.reach = Union(model_.reach,
                           Grown({hub - (travel + wheel.radius) * kUp, hub + travel * kUp}, size));
    }
    const float grip = std::sqrt(p.tyre.friction * kUsualGroundFriction);
    const float safe_height = model_.track_width / Max(2 * kRollMargin * grip, 1e-6F);
    p.suspension.roll_center_height =
        p.suspension.roll_center_height.value_or(Max(height - safe_height, 0));
    p.brake_force = p.brake_force.value_or(2 * model_.mass * kEarthGravity);
    p.handbrake_force = p.handbrake_force.value_or(model_.mass * kEarthGravity);
    p.air_drag = p.air_drag.value_or(0.21F * width_ * Size(bounds_).y);
  }

  // Speeds go with the square root of the length, so that a model looks like the real thing.
  void RateDrivetrain() {
    constexpr float kCarLength = 4.2F, kCarSpeed = 60;  // m and m/s
    constexpr float kPull = 0.7F;                       // of its weight
    Engine& engine = model_.given.engine;
    Gearbox& gearbox = model_.given.gearbox;
    if (engine.torque_curve.empty()) engine.torque_curve = {0.7F, 0.85F, 1, 1, 0.8F};
    if (gearbox.ratios.empty()) gearbox.ratios = {3.2F, 2.1F, 1.45F, 1.05F, 0.8F};
    const float speed =
        kCarSpeed * std::sqrt(Min(length_ / kCarLength, 1)) / (model_.given.tracked ? 3 : 1);
    gearbox.final_drive = gearbox.final_drive.value_or(
        engine.max_rpm / kRpmPerSpin * model_.radius / (speed * gearbox.ratios.back()));
    engine.max_torque =
        engine.max_torque.value_or(kPull * model_.mass * kEarthGravity * model_.radius /
                                   (gearbox.ratios[0] * *gearbox.final_drive));
  }

  Aabb bounds_;
  Vec3 center_;
  float length_, width_;
  Vec3 middle_;  // of the wheels: along, and across
  VehicleModel model_;
};

absl::Status CheckWheelState(const WheelState& wheel) {
  constexpr float kMost = std::numeric_limits<float>::max();
  TAUT_RETURN_IF_ERROR(CheckComponents("position", wheel.position, kMost));
  TAUT_RETURN_IF_ERROR(CheckRotation("rotation", wheel.rotation));
  TAUT_RETURN_IF_ERROR(CheckRange("angle", wheel.angle, -4, 4));
  for (const auto& [field, value] : {std::pair{"spin", wheel.spin},
                                     {"compression", wheel.compression},
                                     {"slip_ratio", wheel.slip_ratio},
                                     {"slip_angle", wheel.slip_angle},
                                     {"load", wheel.load},
                                     {"traction", wheel.traction},
                                     {"side_force", wheel.side_force}})
    TAUT_RETURN_IF_ERROR(CheckRange(field, value, -kMost, kMost));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const VehicleModel>> BuildVehicleModel(
    const BodyProperties& properties, const Geometry* geometry, const MassProperties& mass) {
  if (properties.motion != Motion::kDynamic || properties.presence != Presence::kSolid ||
      geometry == nullptr || properties.character)
    return FieldError("vehicle",
                      "needs a solid, dynamic body that has a shape and is no character");
  TAUT_RETURN_IF_ERROR(Within("vehicle", CheckVehicleProperties(*properties.vehicle)));
  auto model = ModelBuilder(*properties.vehicle, *geometry, mass).Build();
  TAUT_RETURN_IF_ERROR(Within("vehicle", model.status()));
  return model;
}

void InstallVehicle(State& state, uint32_t body, const std::shared_ptr<const VehicleModel>& model) {
  const BodyId id = state.bodies[body].id;
  uint32_t slot = state.vehicle_slots.Find(id);
  if (model == nullptr) {
    if (slot == kNone) return;
    state.hash_sum -= state.vehicles[slot].hash;
    state.vehicles.Remove(slot);
    return state.vehicle_slots.Erase(id);
  }
  if (slot == kNone) {
    slot = state.vehicles.Add(
        {.body = body, .state = {.id = id, .rpm = model->given.engine.idle_rpm}});
    state.vehicle_slots.Set(id, slot);
  }
  Vehicle& vehicle = state.vehicles.Edit(slot);
  vehicle.model = model;
  vehicle.state.gear = std::min(vehicle.state.gear, model->top_gear());
  if (vehicle.input.gear) vehicle.input.gear = std::min(*vehicle.input.gear, model->top_gear());
  if (vehicle.state.wheels.size() != model->wheels.size()) {
    vehicle.state.wheels.clear();
    for (const VehicleModel::Wheel& wheel : model->wheels)
      vehicle.state.wheels.push_back({wheel.position, TowardsDirection(model->right)});
  }
  RehashVehicle(state, slot);
}

void RehashVehicle(State& state, uint32_t slot) {
  Vehicle& vehicle = state.vehicles.Edit(slot);
  state.hash_sum += ReplaceHash(vehicle.hash, HashVehicle(vehicle));
}

absl::Status CheckVehicleInput(const VehicleInput& input, const VehicleModel& model) {
  TAUT_RETURN_IF_ERROR(CheckRange("throttle", input.throttle, -1, 1));
  TAUT_RETURN_IF_ERROR(CheckRange("steering", input.steering, -1, 1));
  TAUT_RETURN_IF_ERROR(CheckRange("brake", input.brake, 0, 1));
  TAUT_RETURN_IF_ERROR(CheckRange("handbrake", input.handbrake, 0, 1));
  return CheckRange("gear", input.gear.value_or(0), -1, model.top_gear());
}

absl::Status CheckVehicleState(const VehicleState& state, const VehicleModel& model) {
  TAUT_RETURN_IF_ERROR(CheckRange("gear", state.gear, -1, model.top_gear()));
  TAUT_RETURN_IF_ERROR(CheckRange("rpm", state.rpm, 0, 1e5));
  TAUT_RETURN_IF_ERROR(CheckRange("shift_seconds", state.shift_seconds, 0, 10));
  TAUT_RETURN_IF_ERROR(CheckRange("steering_angle", state.steering_angle, -1.3, 1.3));
  if (state.wheels.size() != model.wheels.size())
    return FieldError("wheels", "must have one item for each wheel");
  for (size_t i = 0; i < state.wheels.size(); ++i)
    TAUT_RETURN_IF_ERROR(Within(absl::StrCat("wheels[", i, "]"), CheckWheelState(state.wheels[i])));
  return absl::OkStatus();
}

}  // namespace taut
