#include "solver/events/sensor_events.h"

#include <algorithm>
#include <span>

#include "solver/broad_phase/bounds.h"
#include "solver/broad_phase/filter.h"
#include "solver/core/work_meter.h"
#include "solver/events/pair_events.h"

namespace taut {
namespace {

// A body enters when it overlaps, and leaves at this distance, so one that rests on the boundary
// does not flicker.
constexpr float kExitGap = 2e-3F;  // m
// Of the thinner body's inner radius. A shorter path can only have grazed the sensor.
constexpr float kNotableTravel = 0.5F;
constexpr float kMaxSwingSteps = 256;

bool IsPresent(const Body& body) {
  return body.geometry != nullptr && body.activity != Activity::kSetAside;
}
bool IsSensor(const Body& body) { return body.presence == Presence::kSensor && IsPresent(body); }
bool IsVisitor(const Body& body) {
  return body.solid() && body.motion != Motion::kStatic && IsPresent(body);
}

bool MaySense(const State& state, SensorOverlap overlap) {
  return IsSensor(state.bodies[overlap.a]) && IsVisitor(state.bodies[overlap.b]) &&
         PassesFilters(state, overlap.a, overlap.b);
}

Aabb BoundsOfPath(const State& state, uint32_t slot, const Vec3& turn) {
  const Body& body = state.bodies[slot];
  const BodyMotion& motion = state.motions[slot];
  PackedBox local(LocalBounds(body, motion));
  if (turn != Vec3{}) local = local.Grown(TurnTravel(body, Length(turn))).Within(body.outer_radius);
  return ToWorld(local.Swept(Packed(-state.proxies[slot].last.shift)), motion.center).Unpacked();
}

float ThinnerRadius(const State& state, SensorOverlap overlap) {
  return Min(state.bodies[overlap.a].geometry->inner_radius,
             state.bodies[overlap.b].geometry->inner_radius);
}

// With the sensor moved back by `travel`, relative to the visitor.
std::span<const LocalManifold> LocalManifolds(const State& state, SensorOverlap overlap,
                                              const Vec3& travel, float margin,
                                              Collision& collision) {
  const Position& origin = state.motions[overlap.b].center;
  PlacedShape sensor = Place(state.bodies[overlap.a], state.motions[overlap.a], origin);
  sensor.position -= travel;
  SpendWork(kWorkOfAConvexPair);
  CollideCache cache;
  Collide(
      {Place(state.bodies[overlap.b], state.motions[overlap.b], origin), sensor, travel, margin},
      cache, collision);
  return std::span(collision.manifolds).first(collision.count);
}

float LeastSeparation(const LocalManifold& manifold) {
  return std::ranges::min(std::span(manifold.separations).first(manifold.count));
}

bool IsWithin(const State& state, SensorOverlap overlap, float gap, Collision& collision) {
  return std::ranges::any_of(
      LocalManifolds(state, overlap, {}, gap, collision),
      [&](const LocalManifold& manifold) { return LeastSeparation(manifold) < gap; });
}

// Along straight paths, at the final rotations. Those can make a body seem to start inside a sensor
// that it had left, so it must be heading in, unless an edit put it there.
bool HasCrossed(const State& state, SensorOverlap overlap, bool placed, Collision& collision) {
  const Vec3 travel = state.proxies[overlap.a].last.shift - state.proxies[overlap.b].last.shift;
  if (Length(travel) <= kNotableTravel * ThinnerRadius(state, overlap)) return false;
  return std::ranges::any_of(
      LocalManifolds(state, overlap, travel, 0, collision), [&](const LocalManifold& manifold) {
        const float closing = -(1 - manifold.time) * Dot(manifold.normal, travel);
        if (placed && LeastSeparation(manifold) < 0) return true;
        return closing > kExitGap && LeastSeparation(manifold) < closing - kExitGap;
      });
}

// The paths of a sensor and a visitor through the tick, each with a steady turn.
class Swing {
 public:
  Swing(const State& state, SensorOverlap overlap, const Vec3& turn_a, const Vec3& turn_b)
      : state_(state),
        overlap_(overlap),
        turn_a_(turn_a),
        turn_b_(turn_b),
        graze_(kNotableTravel * ThinnerRadius(state, overlap)),
        swept_(Length(turn_a) * state.bodies[overlap.a].turn_radius +
               Length(turn_b) * state.bodies[overlap.b].turn_radius) {}

  bool IsNotable() const { return swept_ > Max(graze_, kExitGap); }

  // Conservative advancement, but for a graze's length more in each step.
  bool Overlaps(Collision& collision) const {
    const float speed = swept_ + Length(state_.proxies[overlap_.a].last.shift -
                                        state_.proxies[overlap_.b].last.shift);
    const float least_step = Max(graze_, speed / kMaxSwingSteps);
    const float margin = Min(speed, state_.bodies[overlap_.a].outer_radius);
    CollideCache cache;
    for (float time = 0; time < 1;) {
      SpendWork(kWorkOfAConvexPair);
      Collide({At(overlap_.b, turn_b_, time), At(overlap_.a, turn_a_, time), {}, margin}, cache,
              collision);
      float gap = margin;
      for (const LocalManifold& manifold : std::span(collision.manifolds).first(collision.count))
        gap = Min(gap, LeastSeparation(manifold));
      if (gap < -Min(kExitGap, graze_ / 2)) return true;
      time += (Max(gap, 0) + least_step) / speed;
    }
    return false;
  }

 private:
  PlacedShape At(uint32_t slot, const Vec3& turn, float time) const {
    BodyMotion motion = state_.motions[slot];
    motion.center = motion.center - (1 - time) * state_.proxies[slot].last.shift;
    motion.rotation = Normalized(FromRotationVector((time - 1) * turn) * motion.rotation);
    return Place(state_.bodies[slot], motion, state_.motions[overlap_.b].center);
  }

  const State& state_;
  SensorOverlap overlap_;
  Vec3 turn_a_, turn_b_;
  float graze_, swept_;  // m
};

// The solve may have taken a sensor out of the bounds that were forecast for it.
void FitSensorBounds(State& state, uint32_t slot, const Vec3& turn) {
  const Aabb path = BoundsOfPath(state, slot, turn);
  if (Contains(state.proxies[slot].bounds, path)) return;
  state.proxies.Edit(slot).bounds = path;
  state.tree(BroadPhaseLayer::kSensors).Move(slot, path);
}

}  // namespace

void SensorEvents::BeginPaths(const State& state) {
  if (state.feature_counts.sensors == 0) return;
  ++paths_begun_;
  starts_.resize(state.bodies.slots());
  for (const AwakeBody& body : state.awake_bodies) {
    const BodyMotion& motion = state.motions[body.slot];
    starts_[body.slot] = {motion.rotation, motion.angular_velocity, paths_begun_};
  }
}

Vec3 SensorEvents::TurnOf(const State& state, uint32_t slot) const {
  const Start& start = starts_[slot];
  if (start.stamp != paths_begun_ || state.bodies[slot].turn_radius == 0) return {};
  const BodyMotion& motion = state.motions[slot];
  // Its two rotations cannot tell more than half a turn, but a sweep may have cut its spin short.
  const Vec3 spun = (state.tick_seconds() / 2) * (start.angular_velocity + motion.angular_velocity);
  if (Length(spun) > kPi && state.proxies[slot].last.turn != kInfinity) return spun;
  if (motion.rotation == start.rotation) return {};
  return ToRotationVector(motion.rotation * Conjugate(start.rotation));
}

// Where both have changed, the visitor does the work.
void SensorEvents::Search(const State& state, const ChangedBodies& changed, uint32_t slot,
                          Worker& worker) const {
  state.sensor_overlaps.ForEach(slot, [&](uint32_t edge, uint32_t) {
    const SensorOverlap overlap = state.sensor_overlaps[edge];
    if (slot == overlap.a && changed.Contains(overlap.b)) return;
    if (!MaySense(state, overlap) || !IsWithin(state, overlap, kExitGap, worker.collision))
      worker.ended.push_back(edge);
  });

  if (state.feature_counts.sensors == 0) return;
  const bool is_sensor = IsSensor(state.bodies[slot]);
  if (!is_sensor && !IsVisitor(state.bodies[slot])) return;
  const Aabb path = BoundsOfPath(state, slot, TurnOf(state, slot));
  worker.hits.clear();
  if (is_sensor) {
    query_(state.tree(BroadPhaseLayer::kSleeping), path, worker.hits);
    query_(state.tree(BroadPhaseLayer::kFixed), path, worker.hits);
  } else {
    query_(state.tree(BroadPhaseLayer::kSensors), path, worker.hits);
  }
  SpendWork(worker.hits.size());
  for (const uint32_t other : worker.hits) {
    if (is_sensor && changed.Contains(other)) continue;
    const SensorOverlap overlap =
        is_sensor ? SensorOverlap{slot, other} : SensorOverlap{other, slot};
    const auto same_roles = [&](const SensorOverlap& known) { return known.a == overlap.a; };
    if (!MaySense(state, overlap) || state.sensor_overlaps.Find(slot, other, same_roles) != kNone)
      continue;
    if (IsWithin(state, overlap, 0, worker.collision)) {
      SpendMemory(kBytesOfAPair);
      worker.entered.push_back(overlap);
      continue;
    }
    const Swing swing(state, overlap, TurnOf(state, overlap.a), TurnOf(state, overlap.b));
    const bool placed = changed.WasDisplaced(slot) || changed.WasDisplaced(other);
    if (swing.IsNotable() ? swing.Overlaps(worker.collision)
                          : HasCrossed(state, overlap, placed, worker.collision)) {
      worker.crossed.push_back(overlap);
    }
  }
}

std::span<SensorOverlap> SensorEvents::Raise(State& state, const ChangedBodies& changed) {
  entries_.clear();
  if (state.feature_counts.sensors == 0 && state.sensor_overlaps.count() == 0) return entries_;
  const std::span<const uint32_t> slots = changed.slots();
  for (const uint32_t slot : slots) {
    if (IsSensor(state.bodies[slot])) FitSensorBounds(state, slot, TurnOf(state, slot));
  }
  workers_.Prepare();
  ParallelFor(slots.size(), 256, [&](uint32_t begin, uint32_t end) {
    Worker& worker = workers_.local();
    for (uint32_t i = begin; i < end; ++i) Search(state, changed, slots[i], worker);
  });
  for (Worker& worker : workers_) {
    for (const uint32_t overlap : worker.ended) EndSensorOverlap(state, overlap);
    for (const SensorOverlap overlap : worker.entered) {
      RaisePairEvent(state, EventKind::kSensorEntered, overlap.a, overlap.b);
      state.sensor_overlaps.Add(overlap);
    }
    for (const SensorOverlap overlap : worker.crossed) {
      RaisePairEvent(state, EventKind::kSensorEntered, overlap.a, overlap.b);
      RaisePairEvent(state, EventKind::kSensorExited, overlap.a, overlap.b);
    }
    entries_.insert(entries_.end(), worker.entered.begin(), worker.entered.end());
    entries_.insert(entries_.end(), worker.crossed.begin(), worker.crossed.end());
    worker.ended.clear();
    worker.entered.clear();
    worker.crossed.clear();
  }
  return entries_;
}

}  // namespace taut
