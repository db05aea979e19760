#include "solver/vehicles/wheel_caster.h"

#include <algorithm>
#include <optional>

#include "solver/contacts/surfaces.h"
#include "solver/core/parallel.h"
#include "solver/core/work_meter.h"
#include "solver/geometry/materials.h"
#include "solver/queries/shape_queries.h"
#include "solver/state/activity.h"

namespace taut {
namespace {

constexpr float kLeastRise = 0.3F;  // of a normal along the vehicle's up; what is steeper is a wall

// From the top of the wheel's travel. A hit's distance is how far the hub goes down.
std::optional<ShapeHit> CastDown(const VehicleModel::Wheel& wheel, const Quat& rotation,
                                 const Vec3& up, float distance, const Placement& target) {
  if (wheel.cylinder) {
    constexpr Quat kAxisToX = {0, 0, 0.70710678F, 0.70710678F};
    return CastShape({&wheel.cylinder->geometry(), {}, rotation * kAxisToX}, Widen(-up), distance,
                     target, {.sliding = true});
  }
  std::optional<ShapeHit> hit = CastRay(Widen(-up), distance + wheel.radius, target);
  if (!hit || hit->distance == 0) return std::nullopt;
  hit->distance -= wheel.radius;
  return hit;
}

WheelContact CastWheel(const State& state, const Vehicle& vehicle, size_t index) {
  const VehicleModel& model = *vehicle.model;
  const VehicleModel::Wheel& wheel = model.wheels[index];
  const Body& chassis = state.bodies[vehicle.body];
  const BodyMotion& motion = state.motions[vehicle.body];
  const float travel = *model.given.suspension.travel;
  const Vec3 up = ToMatrix(motion.rotation).y;
  const Vec3 top = Rotate(motion.rotation, wheel.position - chassis.local_center) + travel * up;
  const Position from = motion.center + top;
  const float reach = 2 * travel + Max(-Dot(state.proxies[vehicle.body].next.shift, up), 0);
  std::optional<ShapeHit> first;
  uint32_t ground = kNone;
  state.pairs.ForEach(vehicle.body, [&](uint32_t /*pair*/, uint32_t slot) {
    SpendWork(1);
    const Position origin = Origin(state.bodies[slot], state.motions[slot]);
    const Placement target = {state.bodies[slot].geometry,
                              {origin.x - from.x, origin.y - from.y, origin.z - from.z},
                              state.motions[slot].rotation};
    const auto hit =
        CastDown(wheel, motion.rotation * vehicle.state.wheels[index].rotation, up, reach, target);
    if (!hit || Dot(hit->normal, up) < kLeastRise || !IsSolidAlong(state, slot, hit->normal))
      return;
    if (first && std::pair(first->distance, state.bodies[ground].id) <
                     std::pair(hit->distance, state.bodies[slot].id))
      return;
    first = hit;
    ground = slot;
  });
  if (!first) return {};

  const Body& body = state.bodies[ground];
  const BodyProperties& properties = state.details[ground].properties;
  const Material& material = MaterialOf(*body.geometry, first->part);
  Vec3 arm = top + Narrow(first->point);
  if (wheel.cylinder) {  // which may touch anywhere across its tread
    const Vec3 axle = ToMatrix(motion.rotation * vehicle.state.wheels[index].rotation).x;
    arm -= Dot(arm - top, axle) * axle;
  }
  const CombineRule rule = std::max(body.friction_combine, chassis.friction_combine);
  return {
      ground,
      material.id.value_or(properties.material),
      arm,
      first->normal,
      travel - first->distance,
      CombinedFriction(rule, model.given.tyre.friction, material.friction.value_or(body.friction)),
      Max(model.given.tyre.rolling_resistance, properties.rolling_resistance)};
}

}  // namespace

void WheelCaster::Cast(State& state) {
  if (state.vehicles.count() == 0) return;
  casts_.resize(std::max<size_t>(casts_.size(), state.vehicles.slots()));
  due_.clear();
  for (uint32_t slot = 0; slot < state.vehicles.slots(); ++slot) {
    const uint32_t body = state.vehicles[slot].body;
    // One that has just woken has to be listed first.
    if (body != kNone && state.bodies[body].listed && casts_[slot].round != round_)
      due_.push_back(slot);
  }
  ParallelFor(due_.size(), 16, [&](uint32_t begin, uint32_t end) {
    for (const uint32_t slot : std::span(due_).subspan(begin, end - begin)) {
      const Vehicle& vehicle = state.vehicles[slot];
      Casts& casts = casts_[slot];
      casts.round = round_;
      casts.contacts.resize(vehicle.model->wheels.size());
      for (size_t i = 0; i < casts.contacts.size(); ++i)
        casts.contacts[i] = CastWheel(state, vehicle, i);
    }
  });
  for (const uint32_t slot : due_) {
    for (const WheelContact& contact : casts_[slot].contacts) {
      if (contact.ground != kNone && !state.bodies[contact.ground].awake())
        WakeBody(state, contact.ground);
    }
  }
}

std::span<const Islands::Tie> WheelCaster::Ties(const State& state) {
  ties_.clear();
  for (uint32_t slot = 0; slot < state.vehicles.slots() && state.vehicles.count() > 0; ++slot) {
    if (casts_[slot].round != round_) continue;
    for (const WheelContact& contact : casts_[slot].contacts) {
      if (contact.ground != kNone && state.bodies[contact.ground].dynamic())
        ties_.emplace_back(state.vehicles[slot].body, contact.ground);
    }
  }
  return ties_;
}

}  // namespace taut
