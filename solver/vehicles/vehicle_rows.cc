#include "solver/vehicles/vehicle_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "solver/contacts/surfaces.h"
#include "solver/core/work_meter.h"
#include "solver/state/object_hash.h"
#include "solver/vehicles/definition.h"

namespace taut {
namespace {

constexpr size_t kCarsAtOnce = 8;
constexpr float kLeastSlipSpeed = 1;  // m/s; slip is a share of no less
// Wheels that do not steer are the stiffer sideways, and those that do have the less grip, so that
// a vehicle runs wide before it spins.
constexpr float kUnsteeredSlipAngle = 2.0F / 3, kSteeredSideGrip = 0.88F;
// Tracks have to slide sideways in every turn.
constexpr float kTrackSlipAngle = 3;

float TangentOf(float angle) {
  const Quat turn = FromRotationVector({2 * angle, 0, 0});
  return turn.x / turn.w;
}

Vec3 GroundVelocityAt(const State& state, const WheelContact& contact, const Position& point) {
  const BodyMotion& ground = state.motions[contact.ground];
  return ground.linear_velocity + Cross(ground.angular_velocity, point - ground.center) +
         SurfaceVelocityOf(state, contact.ground, contact.normal);
}

// The slip ratio that assists allow. A wheel that does not steer keeps the grip that it needs
// sideways.
float AllowedSlip(const VehicleModel::Wheel& wheel, const Planar& slip, const Planar& peak) {
  constexpr float kLeastShare = 0.15F;
  if (wheel.steering != 0) return peak.x;
  return peak.x * Max(1 - std::fabs(slip.y) / peak.y, kLeastShare);
}

}  // namespace

void LoadVehicles(State& state, const WheelCaster& caster) {
  for (uint32_t slot = 0; slot < state.vehicles.slots(); ++slot) {
    const Vehicle& vehicle = state.vehicles[slot];
    if (vehicle.body == kNone || !state.bodies[vehicle.body].awake()) continue;
    const VehicleModel& model = *vehicle.model;
    BodyMotion& motion = state.motions.Edit(vehicle.body);
    const Vec3 velocity = motion.linear_velocity;
    const float speed = Dot(velocity, Rotate(motion.rotation, model.forward));
    // Neither may add more than its speed in a tick.
    const float most = model.mass / state.tick_seconds();
    motion.force -= Min(*model.given.air_drag * Length(velocity), most) * velocity +
                    Min(model.given.downforce * speed * speed, most * std::fabs(speed)) *
                        ToMatrix(motion.rotation).y;
    bool restless =
        vehicle.input.throttle != 0 || (model.given.tracked && vehicle.input.steering != 0);
    for (const WheelContact& contact : caster.ContactsOf(slot)) {
      if (contact.ground == kNone) continue;
      const Body& ground = state.bodies[contact.ground];
      restless |= ground.belt || (!ground.dynamic() && Moves(state.motions[contact.ground]));
    }
    if (restless) motion.still_seconds = 0;
  }
}

void VehicleRows::Add(const ScalarJob& job, uint32_t body, const WheelCaster& caster) {
  const State& state = job.state();
  const uint32_t slot = state.vehicle_slots.Find(state.bodies[body].id);
  const Vehicle& vehicle = state.vehicles[slot];
  const VehicleModel& model = *vehicle.model;
  const BodyMotion& motion = state.motions[body];
  Vec3 ground_velocity;
  float friction = 0, touching = 0;
  bool shares_ground = false;
  const auto first_wheel = static_cast<uint32_t>(wheels_.size());
  for (const WheelContact& contact : caster.ContactsOf(slot)) {
    wheels_.emplace_back().contact = contact;
    if (contact.ground == kNone) continue;
    ground_velocity += GroundVelocityAt(state, contact, motion.center + contact.arm);
    friction += contact.friction;
    ++touching;
    shares_ground |= state.bodies[contact.ground].dynamic();
  }
  const float speed = Dot(motion.linear_velocity - (1 / Max(touching, 1)) * ground_velocity,
                          Rotate(motion.rotation, model.forward));
  const float gravity = state.bodies[body].gravity_scale * Length(state.settings.gravity);
  const float grip = (touching > 0 ? friction / touching : 1) *
                     (Max(gravity, 0) + model.given.downforce * speed * speed / model.mass);
  const Car& car = cars_.emplace_back(Car{{job, body},
                                          slot,
                                          &model,
                                          ControlsOf(vehicle, speed, grip, state.tick_seconds()),
                                          first_wheel,
                                          static_cast<uint32_t>(shafts_.size()),
                                          Max(gravity, 0),
                                          shares_ground});
  shafts_.resize(shafts_.size() + model.shafts.size(),
                 {.ground_speed = speed, .allowed_slip = model.given.tyre.peak_slip_ratio});
  for (size_t i = 0; i < model.shafts.size(); ++i)
    ShaftsOf(car)[i].inverse_mass = 1 / model.shafts[i].mass;
  const float tangent = TangentOf(car.controls.steering_angle);
  for (size_t i = 0; i < model.wheels.size(); ++i) {
    WheelsOf(car)[i].heading = HeadingOf(model, model.wheels[i], tangent);
    ShaftsOf(car)[model.wheels[i].shaft].speed =
        vehicle.state.wheels[i].spin * model.wheels[i].radius;
    if (WheelsOf(car)[i].contact.ground != kNone) AimWheel(job, car, i);
  }
}

// The rows keep their directions through the tick, so they take those of its middle.
void VehicleRows::AimWheel(const ScalarJob& job, const Car& car, size_t index) {
  const State& state = job.state();
  const Vehicle& vehicle = state.vehicles[car.slot];
  const VehicleProperties& p = car.model->given;
  const BodyMotion& motion = state.motions[vehicle.body];
  Wheel& wheel = WheelsOf(car)[index];
  const WheelContact& contact = wheel.contact;
  const Vec3 normal = contact.normal;
  const Vec3 up = ToMatrix(motion.rotation).y;
  const Vec3 turn = (state.tick_seconds() / 2) * Dot(motion.angular_velocity, normal) * normal;
  const Vec3 axle = Rotate(motion.rotation, Cross(wheel.heading, {0, 1, 0}));
  const Vec3 forward = Normalized(Cross(normal, axle + Cross(turn, axle)));
  const Vec3 sideways = Cross(forward, normal);
  const Vec3 between = motion.center - state.motions[contact.ground].center;
  wheel.ground = {job, contact.ground};
  const auto row = [&](const Vec3& direction, const Vec3& arm) {
    return ScalarRow(wheel.ground, {direction, Cross(between + arm, direction)}, car.chassis,
                     {direction, Cross(arm, direction)});
  };
  const Vec3 arm = contact.arm + Cross(turn, contact.arm);
  wheel.normal = row(normal, arm);
  wheel.forward = row(forward, arm);
  wheel.side_grip = car.model->wheels[index].steering != 0 ? kSteeredSideGrip : 1;
  wheel.sideways = row(wheel.side_grip * sideways, arm + *p.suspension.roll_center_height * up);
  wheel.rise = Dot(normal, up);
  const Vec3 belt = SurfaceVelocityOf(state, contact.ground, normal);
  wheel.belt = {Dot(belt, forward), wheel.side_grip * Dot(belt, sideways)};
  const float softness = p.tracked                                ? kTrackSlipAngle
                         : car.model->wheels[index].steering != 0 ? 1
                                                                  : kUnsteeredSlipAngle;
  wheel.peak = {p.tyre.peak_slip_ratio, softness * wheel.side_grip * p.tyre.peak_slip_angle};
  wheel.speed = wheel.forward.Along({state.motions[contact.ground].linear_velocity,
                                     state.motions[contact.ground].angular_velocity},
                                    {motion.linear_velocity, motion.angular_velocity}) -
                wheel.belt.x;

  const WheelState& last = vehicle.state.wheels[index];
  Shaft& shaft = ShaftsOf(car)[car.model->wheels[index].shaft];
  // One that was made or set in motion starts with its wheels rolling.
  if (last.spin == 0 && (last.ground == 0 || car.controls.brake + car.controls.handbrake == 0))
    shaft.speed = wheel.speed;
  const float h = job.context.h;
  wheel.slip = {-last.slip_ratio, wheel.side_grip * last.slip_angle};
  wheel.spring = h * Max(last.load, 0);
  wheel.tyre = {h * last.traction, h * last.side_force / wheel.side_grip};
  shaft.traction += wheel.tyre.x;
  wheel.normal.Push(wheel.spring, wheel.ground, car.chassis);
  wheel.forward.Push(wheel.tyre.x, wheel.ground, car.chassis);
  wheel.sideways.Push(wheel.tyre.y, wheel.ground, car.chassis);
}

void VehicleRows::SetBrakes(const Car& car, float h) {
  const VehicleModel& model = *car.model;
  const Controls& controls = car.controls;
  const std::span<Shaft> shafts = ShaftsOf(car);
  for (size_t i = 0; i < shafts.size(); ++i) {
    const VehicleModel::Shaft& shares = model.shafts[i];
    shafts[i].brake = h * (shares.brake * controls.brake + shares.handbrake * controls.handbrake +
                           shares.drive * controls.engine_brake);
  }
  for (size_t i = 0; i < model.wheels.size(); ++i) {
    const Wheel& wheel = WheelsOf(car)[i];
    const VehicleModel::Shaft& shares = model.shafts[model.wheels[i].shaft];
    Shaft& shaft = shafts[model.wheels[i].shaft];
    shaft.brake_target = 0;
    if (wheel.contact.ground == kNone) continue;
    shaft.brake += wheel.contact.rolling_resistance * wheel.spring;
    shaft.ground_speed = wheel.speed;
    shaft.allowed_slip = AllowedSlip(model.wheels[i], wheel.slip, wheel.peak);
    const bool anti_lock = model.given.assists && !model.given.tracked &&
                           shares.handbrake * controls.handbrake == 0 &&
                           std::fabs(wheel.speed) > kLeastSlipSpeed;
    if (anti_lock) shaft.brake_target = (1 - shaft.allowed_slip) * wheel.speed;
  }
}

// A shaft can take only so much before the engine passes its limit or, with assists, its tyres pass
// their peak. An open differential then gives each no more; a locked one gives the rest to the
// others.
void VehicleRows::TurnShafts(const Car& car, float h) {
  const VehicleModel& model = *car.model;
  const VehicleProperties& p = model.given;
  const std::span<Shaft> shafts = ShaftsOf(car);
  SetBrakes(car, h);
  const float direction = car.controls.drive < 0 ? -1 : 1;
  const float drive = h * std::fabs(car.controls.drive);
  float open_share = 1, total = 0;
  for (size_t i = 0; i < shafts.size(); ++i) {
    Shaft& shaft = shafts[i];
    float fastest = car.controls.max_rim_speed;
    if (p.assists && !p.tracked)
      fastest = Min(direction * shaft.ground_speed +
                        shaft.allowed_slip * Max(std::fabs(shaft.ground_speed), kLeastSlipSpeed),
                    fastest);
    shaft.room = Max(model.shafts[i].mass * (fastest - direction * shaft.speed) +
                         direction * shaft.traction + shaft.brake,
                     0);
    if (const float wanted = drive * model.shafts[i].drive; wanted > shaft.room)
      open_share = Min(shaft.room / wanted, open_share);
  }
  const float lock = p.tracked ? 1 : p.differential_lock;
  const float share = open_share + lock * (1 - open_share) * static_cast<float>(shafts.size());
  for (size_t i = 0; i < shafts.size(); ++i)
    total += shafts[i].drive = Min(share * drive * model.shafts[i].drive, shafts[i].room);
  const float scale = direction * (total > drive ? drive / total : 1);
  for (auto& shaft : shafts)
    shaft.free_speed = shaft.speed + scale * shaft.drive * shaft.inverse_mass;
  if (!p.tracked) return;

  // A steering differential moves force from one track to the other, up to the vehicle's weight.
  const float mass = 1 / (1 / model.shafts[0].mass + 1 / model.shafts[1].mass);
  const auto expected = [&](int i) {
    return shafts[i].free_speed - shafts[i].traction / model.shafts[i].mass;
  };
  const float most = h * model.mass * kEarthGravity / 2;
  const float steer =
      Clamp(mass * (car.controls.track_difference - (expected(0) - expected(1))), -most, most);
  if (car.controls.track_difference == 0 && drive == 0 &&
      car.controls.brake + car.controls.handbrake > 0)
    return;
  shafts[0].free_speed += steer / model.shafts[0].mass;
  shafts[1].free_speed -= steer / model.shafts[1].mass;
}

void VehicleRows::MeasureSprings(const Car& car, float seconds) {
  const TwistRow travel = car.chassis.TravelAt(seconds);
  for (Wheel& wheel : WheelsOf(car)) {
    wheel.compression =
        wheel.contact.ground == kNone
            ? -kInfinity
            : wheel.contact.compression -
                  wheel.normal.Along(wheel.ground.TravelAt(seconds), travel) / wheel.rise;
  }
}

// With the rate u that it leaves, a spring's impulse is  h (weight + k (x - h u) - c u).
inline void VehicleRows::SolveSpring(const ScalarJob& job, const Car& car, size_t index,
                                     const Pass& pass) {
  const Suspension& suspension = car.model->given.suspension;
  const float h = job.context.h, travel = *suspension.travel;
  const float rate = 2 * kPi * *suspension.frequency;
  const std::span<Wheel> wheels = WheelsOf(car);
  Wheel& wheel = wheels[index];
  const VehicleModel::Wheel& rated = car.model->wheels[index];
  if (pass.kind == PassKind::kBiased) {
    const float x = Min(wheel.compression, travel);
    const float twist =
        rated.partner == kNone ? 0 : x - Clamp(wheels[rated.partner].compression, -travel, travel);
    const float force =
        rated.mass * (car.gravity + rate * rate * (x + suspension.anti_roll * twist));
    const float gain =
        h * rated.mass * rate * (h * rate + 2 * suspension.damping_ratio) / wheel.rise;
    const float change =
        (h * force - gain * wheel.normal.Rate(wheel.ground, car.chassis) - wheel.spring) /
        (1 + gain * wheel.normal.inverse_mass);
    const float spring = x < -travel ? 0 : Max(wheel.spring + change, 0);
    wheel.normal.Push(spring - std::exchange(wheel.spring, spring), wheel.ground, car.chassis);
  }
  // The bump stop lets it close its gap, and leaves what is beyond it to the spring.
  const float gap = Max((travel - wheel.compression) * wheel.rise, 0);
  const float closing =
      -(wheel.normal.Rate(wheel.ground, car.chassis) + gap * job.context.inverse_h);
  if (closing <= 0 && wheel.bump == 0) return;
  const float bump = Max(wheel.bump + closing * wheel.normal.mass(), 0);
  wheel.normal.Push(bump - std::exchange(wheel.bump, bump), wheel.ground, car.chassis);
}

// The tyre is solved with its brake, which either slips or holds the rim to its target.
inline void VehicleRows::SolveTyre(const Car& car, size_t index) {
  Wheel& wheel = WheelsOf(car)[index];
  Shaft& shaft = ShaftsOf(car)[car.model->wheels[index].shaft];
  const float inverse_mass = shaft.inverse_mass;
  const Planar velocity = {wheel.forward.Rate(wheel.ground, car.chassis) - wheel.belt.x,
                           wheel.sideways.Rate(wheel.ground, car.chassis) - wheel.belt.y};
  const float peak = wheel.contact.friction * (wheel.spring + wheel.bump);
  const float limit = peak * GripShare(car.model->given.tyre, wheel.slip, wheel.peak);
  const float compliance = std::fabs(wheel.speed) / Max(peak, 1e-20F);
  const Planar k = {wheel.forward.inverse_mass + compliance * wheel.peak.x + 1e-24F,
                    wheel.sideways.inverse_mass + compliance * wheel.peak.y + 1e-24F};
  // All without this tyre's own impulse.
  const Planar free = {velocity.x - wheel.forward.inverse_mass * wheel.tyre.x,
                       velocity.y - wheel.sideways.inverse_mass * wheel.tyre.y};
  const float rim = shaft.free_speed - (shaft.traction - wheel.tyre.x) * inverse_mass;
  const auto slipping = [&](float brake) {
    return TyreImpulse({free.x - (rim + brake * inverse_mass), free.y}, {k.x + inverse_mass, k.y},
                       limit);
  };
  const auto braked = [&](const Planar& p) { return shaft.Braked(rim - p.x * inverse_mass); };

  const float way = shaft.speed > shaft.brake_target ? -1 : 1;
  Planar impulse = slipping(way * shaft.brake);
  if (way * (rim + (way * shaft.brake - impulse.x) * inverse_mass - shaft.brake_target) > 0 ||
      way * shaft.brake_target > 0) {
    impulse = TyreImpulse({free.x - shaft.brake_target, free.y}, k, limit);
    const float reached = braked(impulse);
    if (std::fabs(reached - shaft.brake_target) > 1e-5F * std::fabs(reached))
      impulse = slipping((reached - rim) / inverse_mass + impulse.x);
  }
  shaft.speed = braked(impulse);
  shaft.traction += impulse.x - wheel.tyre.x;
  wheel.forward.Push(impulse.x - wheel.tyre.x, wheel.ground, car.chassis);
  wheel.sideways.Push(impulse.y - wheel.tyre.y, wheel.ground, car.chassis);
  wheel.tyre = impulse;
  wheel.speed = free.x + wheel.forward.inverse_mass * impulse.x;
  const float scale = 1 / Max(std::fabs(wheel.speed), kLeastSlipSpeed);
  wheel.slip = {scale * (wheel.speed - shaft.speed),
                scale * (free.y + wheel.sideways.inverse_mass * impulse.y)};
}

void VehicleRows::Run(const ScalarJob& job, const WheelCaster& caster, const Pass& pass) {
  if (pass.kind == PassKind::kPrepare) {
    cars_.clear();
    wheels_.clear();
    shafts_.clear();
    if (job.state().vehicles.count() == 0) return;
    return job.ForEachBody([&](uint32_t slot) {
      if (job.state().bodies[slot].vehicle) Add(job, slot, caster);
    });
  }
  if (cars_.empty()) return;
  SpendWork(wheels_.size());
  std::array<const Car*, kCarsAtOnce> together;
  size_t count = 0;
  for (const Car& car : cars_) {
    together[0] = &car;
    if (car.shares_ground) Solve(job, std::span(together).first(1), pass);
  }
  for (const Car& car : cars_) {
    if (car.shares_ground) continue;
    together[count++] = &car;
    if (count == kCarsAtOnce) Solve(job, std::span(together).first(std::exchange(count, 0)), pass);
  }
  Solve(job, std::span(together).first(count), pass);
}

// Each wheel waits for the one before it, so the cars take turns, and the processor overlaps them.
void VehicleRows::Solve(const ScalarJob& job, std::span<const Car* const> cars, const Pass& pass) {
  size_t most_wheels = 0;
  for (const Car* car : cars) {
    most_wheels = std::max(most_wheels, car->model->wheels.size());
    if (pass.kind == PassKind::kBiased && !pass.repeat) {
      TurnShafts(*car, job.context.h);
      const std::span<Shaft> shafts = ShaftsOf(*car);
      for (Shaft& shaft : shafts) {
        shaft.speed = shaft.Braked(shaft.free_speed - shaft.traction * shaft.inverse_mass);
        shaft.travel += job.context.h * shaft.speed;
      }
    }
    // The biased pass has the poses that the relaxed one left.
    if (!pass.repeat && (pass.kind == PassKind::kRelaxed || pass.substep == 0))
      MeasureSprings(*car, job.SecondsAt(pass));
  }
  const auto for_each_wheel = [&](auto solve) {
    for (size_t i = 0; i < most_wheels; ++i) {
      for (const Car* car : cars) {
        if (i < car->model->wheels.size() && WheelsOf(*car)[i].contact.ground != kNone)
          solve(*car, i);
      }
    }
  };
  for_each_wheel([&](const Car& car, size_t i) { SolveSpring(job, car, i, pass); });
  for_each_wheel([&](const Car& car, size_t i) { SolveTyre(car, i); });
}

void VehicleRows::StoreWheel(const ScalarJob& job, const Car& car, size_t index,
                             WheelState& state) {
  const VehicleModel::Wheel& rated = car.model->wheels[index];
  const Wheel& wheel = WheelsOf(car)[index];
  const Shaft& shaft = ShaftsOf(car)[rated.shaft];
  const float travel = *car.model->given.suspension.travel;
  const float compression = FiniteOrZero(Clamp(wheel.compression, -travel, travel));
  float angle = state.angle + shaft.travel / rated.radius;
  angle = Clamp(FiniteOrZero(angle - 2 * kPi * std::floor(angle / (2 * kPi) + 0.5F)), -kPi, kPi);
  state = {.position = rated.position + Vec3{0, compression, 0},
           .rotation = TowardsDirection(Cross(wheel.heading, {0, 1, 0})) *
                       FromRotationVector({-angle, 0, 0}),
           .angle = angle,
           .spin = FiniteOrZero(shaft.speed / rated.radius),
           .compression = compression};
  if (!(wheel.compression >= -travel)) return;
  const float inverse_h = job.context.inverse_h;
  state.ground = job.state().bodies[wheel.contact.ground].id;
  state.ground_material = wheel.contact.material;
  state.slip_ratio = FiniteOrZero(-wheel.slip.x);
  state.slip_angle = FiniteOrZero(wheel.slip.y / wheel.side_grip);
  state.load = FiniteOrZero(inverse_h * (wheel.spring + wheel.bump));
  state.traction = FiniteOrZero(inverse_h * wheel.tyre.x);
  state.side_force = FiniteOrZero(inverse_h * wheel.side_grip * wheel.tyre.y);
}

uint64_t VehicleRows::Store(const ScalarJob& job, Accepted accepted) {
  uint64_t hash_gain = 0;
  for (const Car& car : cars_) {
    if (!accepted(job.state().vehicles[car.slot].body)) continue;
    Vehicle& vehicle = job.context.state->vehicles.Edit(car.slot);
    VehicleState& state = vehicle.state;
    for (size_t i = 0; i < state.wheels.size(); ++i) StoreWheel(job, car, i, state.wheels[i]);
    state.gear = car.controls.gear;
    state.shift_seconds = car.controls.shift_seconds;
    state.steering_angle = FiniteOrZero(car.controls.steering_angle);
    state.rpm = RpmOf(vehicle);
    hash_gain += ReplaceHash(vehicle.hash, HashVehicle(vehicle));
  }
  return hash_gain;
}

}  // namespace taut
