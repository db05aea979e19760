#include "solver/events/sensor_watch.h"

#include <algorithm>
#include <span>

#include "solver/collision/bounds.h"
#include "solver/collision/filter.h"
#include "solver/events/pair_events.h"

namespace taut {
namespace {

// A body enters when it overlaps, and leaves at this distance, so one that rests on the boundary
// does not flicker.
constexpr float kExitGap = 2e-3F;  // m
// Of the thinner body's inner radius. A shorter path can only have grazed the sensor.
constexpr float kNotableTravel = 0.5F;

bool IsPresent(const Body& body) {
  return body.geometry != nullptr && body.activity != Activity::kSetAside;
}
bool IsSensor(const Body& body) { return body.presence == Presence::kSensor && IsPresent(body); }
bool IsVisitor(const Body& body) {
  return body.solid() && body.motion != Motion::kStatic && IsPresent(body);
}

bool MaySense(const State& state, Stay stay) {
  return IsSensor(state.bodies[stay.a]) && IsVisitor(state.bodies[stay.b]) &&
         PassesFilters(state, stay.a, stay.b);
}

Aabb BoundsOfPath(const State& state, uint32_t slot) {
  const BodyMotion& motion = state.motions[slot];
  return ToWorld(Swept(LocalBounds(state.bodies[slot], motion), -state.reaches[slot].last.shift),
                 motion.center);
}

// With the sensor moved back by `travel`, relative to the visitor.
std::span<const Patch> Patches(const State& state, Stay stay, const Vec3& travel, float margin,
                               Collision& collision) {
  const Position& origin = state.motions[stay.b].center;
  PlacedShape sensor = Place(state.bodies[stay.a], state.motions[stay.a], origin);
  sensor.position -= travel;
  CollideCache cache;
  Collide({Place(state.bodies[stay.b], state.motions[stay.b], origin), sensor, travel, margin},
          cache, collision);
  return std::span(collision.patches).first(collision.count);
}

float LeastSeparation(const Patch& patch) {
  return std::ranges::min(std::span(patch.separations).first(patch.count));
}

bool IsWithin(const State& state, Stay stay, float gap, Collision& collision) {
  return std::ranges::any_of(Patches(state, stay, {}, gap, collision),
                             [&](const Patch& patch) { return LeastSeparation(patch) < gap; });
}

// Along straight paths, at the final rotations. Those can make a body seem to start inside a sensor
// that it had left, so it must be heading in, unless an edit put it there.
bool HasCrossed(const State& state, Stay stay, bool placed, Collision& collision) {
  const Vec3 travel = state.reaches[stay.a].last.shift - state.reaches[stay.b].last.shift;
  const float radius =
      Min(state.bodies[stay.a].geometry->inner_radius, state.bodies[stay.b].geometry->inner_radius);
  if (Length(travel) <= kNotableTravel * radius) return false;
  return std::ranges::any_of(Patches(state, stay, travel, 0, collision), [&](const Patch& patch) {
    const float closing = -(1 - patch.time) * Dot(patch.normal, travel);
    if (placed && LeastSeparation(patch) < 0) return true;
    return closing > kExitGap && LeastSeparation(patch) < closing - kExitGap;
  });
}

// The solve may have taken a sensor out of the bounds that were forecast for it.
void FitSensorBounds(State& state, uint32_t slot) {
  const Aabb path = BoundsOfPath(state, slot);
  if (Contains(state.reaches[slot].bounds, path)) return;
  state.reaches.Edit(slot).bounds = path;
  state.tree(Shelf::kSensors).Move(slot, path);
}

}  // namespace

// Where both have changed, the visitor does the work.
void SensorWatch::Search(const State& state, const ChangedBodies& changed, uint32_t slot,
                         Worker& worker) const {
  state.stays.ForEach(slot, [&](uint32_t edge, uint32_t) {
    const Stay stay = state.stays[edge];
    if (slot == stay.a && changed.Contains(stay.b)) return;
    if (!MaySense(state, stay) || !IsWithin(state, stay, kExitGap, worker.collision))
      worker.ended.push_back(edge);
  });

  const bool is_sensor = IsSensor(state.bodies[slot]);
  if (!is_sensor && !IsVisitor(state.bodies[slot])) return;
  const Aabb path = BoundsOfPath(state, slot);
  worker.hits.clear();
  if (is_sensor) {
    query_(state.tree(Shelf::kSleeping), path, worker.hits);
    query_(state.tree(Shelf::kFixed), path, worker.hits);
  } else {
    query_(state.tree(Shelf::kSensors), path, worker.hits);
  }
  for (const uint32_t other : worker.hits) {
    if (is_sensor && changed.Contains(other)) continue;
    const Stay stay = is_sensor ? Stay{slot, other} : Stay{other, slot};
    const auto same_roles = [&](const Stay& known) { return known.a == stay.a; };
    if (!MaySense(state, stay) || state.stays.Find(slot, other, same_roles) != kNone) continue;
    if (IsWithin(state, stay, 0, worker.collision)) {
      worker.entered.push_back(stay);
    } else if (HasCrossed(state, stay, changed.WasDisplaced(slot) || changed.WasDisplaced(other),
                          worker.collision)) {
      worker.crossed.push_back(stay);
    }
  }
}

void SensorWatch::Raise(State& state, const ChangedBodies& changed) {
  if (state.census.sensors == 0 && state.stays.count() == 0) return;
  const std::span<const uint32_t> slots = changed.slots();
  for (const uint32_t slot : slots) {
    if (IsSensor(state.bodies[slot])) FitSensorBounds(state, slot);
  }
  workers_.Prepare();
  ParallelFor(slots.size(), 256, [&](uint32_t begin, uint32_t end) {
    Worker& worker = workers_.local();
    for (uint32_t i = begin; i < end; ++i) Search(state, changed, slots[i], worker);
  });
  for (Worker& worker : workers_) {
    for (const uint32_t stay : worker.ended) EndStay(state, stay);
    for (const Stay stay : worker.entered) {
      RaisePairEvent(state, EventKind::kSensorEntered, stay.a, stay.b);
      state.stays.Add(stay);
    }
    for (const Stay stay : worker.crossed) {
      RaisePairEvent(state, EventKind::kSensorEntered, stay.a, stay.b);
      RaisePairEvent(state, EventKind::kSensorExited, stay.a, stay.b);
    }
    worker.ended.clear();
    worker.entered.clear();
    worker.crossed.clear();
  }
}

}  // namespace taut
