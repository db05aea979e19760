#include "taut/embed/usage.h"

#include <algorithm>
#include <vector>

#include "solver/broad_phase/bounds.h"
#include "solver/broad_phase/filter.h"
#include "solver/broad_phase/layers.h"
#include "solver/core/tree_query.h"
#include "solver/joints/joint_state.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

// Near enough to those that the broad phase will give it.
Aabb LikelyBounds(const State& state, uint32_t slot) {
  const Body& body = state.bodies[slot];
  const BodyMotion& motion = state.motions[slot];
  const float seconds = state.tick_seconds();
  const float room = body.dynamic() ? Clamp(0.1F * body.outer_radius, 0.01F, 0.1F) : 0;
  const float turn = TurnTravel(body, seconds * Length(motion.angular_velocity));
  const Aabb local = Grown(LocalBounds(body, motion), ContactMargin(state) / 2 + room + turn);
  return ToWorld(Swept(local, seconds * motion.linear_velocity), motion.center);
}

// The edges of `graph` that have no displaced body.
size_t CountUndisturbed(const State& state, const auto& graph) {
  size_t count = graph.count();
  for (const uint32_t slot : state.displaced.members()) {
    graph.ForEach(slot, [&](uint32_t /*edge*/, uint32_t other) {
      if (slot < other || !state.displaced.Contains(other)) --count;
    });
  }
  return count;
}

bool Exceeds(const PairForecast& forecast, const PairForecast& enough) {
  return forecast.pairs > enough.pairs || forecast.overlaps > enough.overlaps;
}

// Of sensors and their visitors, where either has changed.
PairForecast ForecastSensorOverlaps(const State& state, TreeQuery query,
                                    const PairForecast& enough) {
  std::vector<uint32_t> changed(state.displaced.members().begin(), state.displaced.members().end());
  if (state.feature_counts.sensors > limits::kMaxNeighbors) {
    for (const AwakeBody& body : state.awake_bodies) changed.push_back(body.slot);
  }
  std::ranges::sort(changed);
  changed.erase(std::unique(changed.begin(), changed.end()), changed.end());
  const auto is_sensor = [&](uint32_t slot) {
    return BroadPhaseLayerFor(state.bodies[slot]) == BroadPhaseLayer::kSensors;
  };
  const auto is_visitor = [&](uint32_t slot) {
    const Body& body = state.bodies[slot];
    return BroadPhaseLayerFor(body) != BroadPhaseLayer::kNowhere && body.solid() &&
           body.motion != Motion::kStatic;
  };
  std::vector<BoundsTree::Entry> entries;
  for (const uint32_t slot : changed) {
    if (is_sensor(slot)) entries.push_back({LikelyBounds(state, slot), slot});
  }
  BoundsTree changed_sensors;
  changed_sensors.Insert(entries);

  PairForecast forecast;
  std::vector<uint32_t> hits;
  for (const uint32_t slot : changed) {
    const bool sensor = is_sensor(slot);
    if (!sensor && !is_visitor(slot)) continue;
    const Aabb bounds = LikelyBounds(state, slot);
    hits.clear();
    if (sensor) {
      for (const BroadPhaseLayer broad_phase_layer :
           {BroadPhaseLayer::kMoving, BroadPhaseLayer::kSleeping, BroadPhaseLayer::kFixed}) {
        query(state.tree(broad_phase_layer), bounds, hits);
      }
    } else {
      query(state.tree(BroadPhaseLayer::kSensors), bounds, hits);
    }
    forecast.overlaps += hits.size();
    std::erase_if(hits, [&](uint32_t other) {
      return std::ranges::binary_search(changed, other) || (sensor && !is_visitor(other));
    });
    if (!sensor) query(changed_sensors, bounds, hits);
    forecast.overlaps += hits.size();
    forecast.pairs += std::ranges::count_if(
        hits, [&](uint32_t other) { return PassesFilters(state, slot, other); });
    if (Exceeds(forecast, enough)) break;
  }
  return forecast;
}

}  // namespace

Usage UsageOf(const World& world) {
  const State& state = WorldAccess::ImplOf(world).state;
  Usage usage{
      .bodies = state.body_slots.size(),
      .constraints = state.joint_slots.size(),
      .sensors = state.feature_counts.sensors,
      .pieces = static_cast<size_t>(state.feature_counts.pieces),
      .pairs = size_t{state.pairs.count()} + state.sensor_overlaps.count(),
      .displaced = state.displaced.members().size(),
      .passes = static_cast<size_t>(SubstepsPerTick(state.settings)) * state.settings.iterations};
  for (uint32_t slot = 1; slot < state.groups.slots(); ++slot) {
    const Group& group = state.groups[slot];
    if (group.id == 0) continue;
    const size_t members = group.members;
    const bool direct = group.solver == GroupSolver::kDirect || group.tolerance > 0;
    usage.greatest_multiplier = std::max<size_t>(usage.greatest_multiplier, group.multiplier);
    if (direct) usage.largest_direct_group = std::max(usage.largest_direct_group, members);
    usage.extra_members +=
        members * (std::max(group.multiplier, direct ? kDirectMultiplier : 1) - 1);
  }
  return usage;
}

PairForecast ForecastPairs(const World& world, const PairForecast& enough) {
  const StandardFloatEnvironment environment;
  const State& state = WorldAccess::ImplOf(world).state;
  std::vector<BoundsTree::Entry> seekers;
  for (const uint32_t slot : state.displaced.members()) {
    const Body& body = state.bodies[slot];
    if (BroadPhaseLayerFor(body) == BroadPhaseLayer::kNowhere || !body.solid()) continue;
    seekers.push_back({LikelyBounds(state, slot), slot});
  }
  // The state's trees have these where they were, if at all. Fixed bodies do not seek each other,
  // so that a level of overlapping parts costs nothing.
  const auto is_fixed = [&](uint32_t slot) {
    return BroadPhaseLayerFor(state.bodies[slot]) == BroadPhaseLayer::kFixed;
  };
  BoundsTree displaced;
  std::vector<BoundsTree::Entry> entries = seekers;
  std::erase_if(entries, [&](const auto& entry) { return is_fixed(entry.child); });
  displaced.Insert(entries);

  const TreeQuery query = GetTreeQuery(world.simd());
  PairForecast forecast{.pairs = CountUndisturbed(state, state.pairs)};
  std::vector<uint32_t> hits;
  for (const auto& [bounds, slot] : seekers) {
    hits.clear();
    query(state.tree(BroadPhaseLayer::kMoving), bounds, hits);
    query(state.tree(BroadPhaseLayer::kSleeping), bounds, hits);
    if (state.bodies[slot].dynamic()) query(state.tree(BroadPhaseLayer::kFixed), bounds, hits);
    const size_t in_trees = hits.size();
    query(displaced, bounds, hits);
    forecast.overlaps += hits.size();
    for (size_t i = 0; i < hits.size(); ++i) {
      const uint32_t other = hits[i];
      const bool counts =
          i < in_trees ? !state.displaced.Contains(other) : is_fixed(slot) || slot < other;
      if (counts && MayCollide(state, slot, other)) ++forecast.pairs;
    }
    if (Exceeds(forecast, enough)) return forecast;
  }
  if (state.feature_counts.sensors == 0) return forecast;
  const PairForecast sensor_overlaps = ForecastSensorOverlaps(state, query, enough);
  // Not their sum, since the stays of awake bodies may be in both.
  forecast.pairs += std::max(sensor_overlaps.pairs, CountUndisturbed(state, state.sensor_overlaps));
  forecast.overlaps += sensor_overlaps.overlaps;
  return forecast;
}

void ReserveObjects(World& world, size_t bodies, size_t constraints) {
  State& state = WorldAccess::ImplOf(world).state;
  const size_t body_slots = state.bodies.ReserveMore(std::min(bodies, limits::kMaxBodies));
  state.motions.ReserveMore(body_slots);
  state.proxies.ReserveMore(body_slots);
  state.details.ReserveMore(body_slots);
  const size_t joint_slots =
      state.joints.ReserveMore(std::min(constraints, limits::kMaxConstraints));
  state.joint_defs.ReserveMore(joint_slots);
  state.joint_loads.ReserveMore(joint_slots);
  state.atoms.ReserveMore(joint_slots);
}

size_t StateBytes(const World& world) {
  size_t bytes = 0;
  WorldAccess::ImplOf(world).state.Visit(
      [&](const auto& array) { bytes += array.size() * sizeof(*array.data()); });
  return bytes;
}

float WidestGroupGap(const World& world) {
  const StandardFloatEnvironment environment;
  const State& state = WorldAccess::ImplOf(world).state;
  float widest = 0;
  if (state.groups.count() <= 1) return widest;
  for (const AwakeJoint& entry : state.awake_joints) {
    const Joint& joint = state.joints[entry.slot];
    if (!joint.listed || !joint.enabled || joint.group == 0) continue;
    widest = Max(MeasureJoint(state, entry.slot).linear_error, widest);
  }
  return widest;
}

}  // namespace taut
