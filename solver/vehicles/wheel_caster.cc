#include "solver/vehicles/wheel_caster.h"

#include <algorithm>
#include <array>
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

// Up to four wheels of a vehicle, from the tops of their travel. A hit's distance is how far the
// hub goes down, and its point is from the top.
class WheelGroup {
 public:
  WheelGroup(const State& state, const Vehicle& vehicle, size_t first)
      : state_(state),
        vehicle_(vehicle),
        motion_(state.motions[vehicle.body]),
        first_(first),
        wheels_(std::span(vehicle.model->wheels)
                    .subspan(first, std::min<size_t>(vehicle.model->wheels.size() - first, 4))),
        travel_(*vehicle.model->given.suspension.travel) {
    const Mat3 axes = ToMatrix(motion_.rotation);
    up_ = axes.y;
    reach_ = 2 * travel_ + Max(-Dot(state.proxies[vehicle.body].next.shift, up_), 0);
    for (size_t i = 0; i < wheels_.size(); ++i) {
      tops_[i] = Rotate(axes, wheels_[i].position - state.bodies[vehicle.body].local_center) +
                 travel_ * up_;
    }
  }

  void Cast(std::span<WheelContact> contacts) {
    state_.pairs.ForEach(vehicle_.body, [&](uint32_t /*pair*/, uint32_t slot) {
      SpendWork(wheels_.size());
      wheels_[0].cylinder ? CastCylindersAt(slot) : CastRaysAt(slot);
    });
    for (size_t i = 0; i < wheels_.size(); ++i)
      contacts[first_ + i] = grounds_[i] == kNone ? WheelContact{} : ContactOf(i);
  }

 private:
  Quat RotationOf(size_t i) const {
    return motion_.rotation * vehicle_.state.wheels[first_ + i].rotation;
  }

  void Offer(size_t i, uint32_t slot, const ShapeHit& hit) {
    if (hit.distance > reach_ || Dot(hit.normal, up_) < kLeastRise ||
        !IsSolidAlong(state_, slot, hit.normal))
      return;
    if (grounds_[i] != kNone && std::pair(hits_[i].distance, state_.bodies[grounds_[i]].id) <
                                    std::pair(hit.distance, state_.bodies[slot].id))
      return;
    hits_[i] = hit;
    grounds_[i] = slot;
  }

  void CastRaysAt(uint32_t slot) {
    const Position origin = Origin(state_.bodies[slot], state_.motions[slot]);
    const Position& center = motion_.center;
    const float radius =
        std::ranges::max_element(wheels_, {}, &VehicleModel::Wheel::radius)->radius;
    FourHits hits = CastRays(std::span(tops_).first(wheels_.size()), Widen(-up_), reach_ + radius,
                             {state_.bodies[slot].geometry,
                              {origin.x - center.x, origin.y - center.y, origin.z - center.z},
                              state_.motions[slot].rotation});
    for (size_t i = 0; i < wheels_.size(); ++i) {
      std::optional<ShapeHit>& hit = hits[i];
      if (!hit || hit->distance == 0) continue;
      hit->distance -= wheels_[i].radius;
      Offer(i, slot, *hit);
    }
  }

  // The narrow phase gives the plane of each contact that the travel leads to, and has closed forms
  // for a cylinder.
  void CastCylindersAt(uint32_t slot) {
    constexpr Quat kAxisToX = {0, 0, 0.70710678F, 0.70710678F};
    const PlacedShape ground = Place(state_.bodies[slot], state_.motions[slot], motion_.center);
    Collision collision;
    for (size_t i = 0; i < wheels_.size(); ++i) {
      CollideCache cache;
      Collide({ground,
               {&wheels_[i].cylinder->geometry(), tops_[i], RotationOf(i) * kAxisToX},
               -reach_ * up_},
              cache, collision);
      for (const LocalManifold& local : std::span(collision.manifolds).first(collision.count)) {
        const auto gaps = std::span(local.separations).first(local.count);
        const auto nearest = std::ranges::min_element(gaps);
        const float rest = *nearest / Max(Dot(local.normal, up_), kLeastRise);
        const Vec3 point =
            local.points[nearest - gaps.begin()] + *nearest * local.normal - rest * up_;
        Offer(i, slot,
              {Max(local.time * reach_ + rest, 0), local.part_a, Widen(point - tops_[i]),
               local.normal});
      }
    }
  }

  WheelContact ContactOf(size_t i) const {
    const Tyre& tyre = vehicle_.model->given.tyre;
    const Body& body = state_.bodies[grounds_[i]];
    const BodyProperties& properties = state_.details[grounds_[i]].properties;
    const Material& material = MaterialOf(*body.geometry, hits_[i].part);
    Vec3 spoke = Narrow(hits_[i].point);
    if (wheels_[i].cylinder) {  // which may touch anywhere across its tread
      const Vec3 axle = ToMatrix(RotationOf(i)).x;
      spoke -= Dot(spoke, axle) * axle;
    }
    const CombineRule rule =
        std::max(body.friction_combine, state_.bodies[vehicle_.body].friction_combine);
    return {grounds_[i],
            material.id.value_or(properties.material),
            tops_[i] + spoke,
            hits_[i].normal,
            travel_ - hits_[i].distance,
            CombinedFriction(rule, tyre.friction, material.friction.value_or(body.friction)),
            Max(tyre.rolling_resistance, properties.rolling_resistance)};
  }

  const State& state_;
  const Vehicle& vehicle_;
  const BodyMotion& motion_;
  const size_t first_;
  const std::span<const VehicleModel::Wheel> wheels_;
  const float travel_;
  Vec3 up_;
  float reach_;
  std::array<Vec3, 4> tops_;  // from the centre of mass
  std::array<ShapeHit, 4> hits_;
  std::array<uint32_t, 4> grounds_ = {kNone, kNone, kNone, kNone};
};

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
      for (size_t first = 0; first < casts.contacts.size(); first += 4)
        WheelGroup(state, vehicle, first).Cast(casts.contacts);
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
