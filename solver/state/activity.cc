#include "solver/state/activity.h"

#include <algorithm>
#include <utility>

#include "solver/state/object_hash.h"
#include "taut/assert.h"

namespace taut {
namespace {

void WakeIfAsleep(State& state, uint32_t slot) {
  if (!state.bodies[slot].awake()) WakeBody(state, slot);
}

// Whether one of the two is a vehicle with a wheel on the other.
bool RollsOn(const State& state, uint32_t a, uint32_t b) {
  const auto is_on = [&](uint32_t vehicle, uint32_t ground) {
    if (!state.bodies[vehicle].vehicle) return false;
    const std::vector<WheelState>& wheels = VehicleOf(state, vehicle).state.wheels;
    return std::ranges::count(wheels, state.bodies[ground].id, &WheelState::ground) > 0;
  };
  return is_on(a, b) || is_on(b, a);
}

}  // namespace

void WakeBody(State& state, uint32_t slot) {
  const Body& body = state.bodies[slot];
  if (!body.dynamic() || body.activity == Activity::kSetAside) return;
  if (!body.awake()) {
    state.bodies.Edit(slot).activity = Activity::kAwake;
    state.disturbed.Insert(slot);
    state.unreported.Insert(slot);
  }
  state.motions.Edit(slot).still_seconds = 0;
  RehashBody(state, slot);
}

void WakeNeighbors(State& state, uint32_t slot) {
  state.pairs.ForEach(slot, [&](uint32_t, uint32_t other) {
    WakeBody(state, other);
    if (state.bodies[other].dynamic()) state.proxies.Edit(other).last.turn = kInfinity;
  });
  state.joints.ForEach(slot, [&](uint32_t, uint32_t other) { WakeBody(state, other); });
  if (state.bodies[slot].volume)
    state.sensor_overlaps.ForEach(slot, [&](uint32_t, uint32_t other) { WakeBody(state, other); });
}

void Halt(State& state, uint32_t slot, Activity activity) {
  TAUT_ASSERT(activity != Activity::kAwake);
  Body& body = state.bodies.Edit(slot);
  body.activity = activity;
  body.listed = false;
  BodyMotion& motion = state.motions.Edit(slot);
  motion = {.center = motion.center, .rotation = motion.rotation, .hash = motion.hash};
  Proxy& proxy = state.proxies.Edit(slot);
  proxy.last = proxy.next = {};
  RehashBody(state, slot);
  state.awake_lists_stale = true;
}

void RemoveManifolds(State& state, uint32_t first) {
  while (first != kNone) {
    state.hash_sum -= state.manifolds[first].hash;
    state.manifolds.Remove(std::exchange(first, state.manifolds[first].next));
  }
}

void RemovePair(State& state, uint32_t slot) {
  state.awake_lists_stale |= state.pairs[slot].listed;
  RemoveManifolds(state, state.pairs[slot].manifold);
  state.pairs.Remove(slot);
}

void RemovePairsOf(State& state, uint32_t body) {
  state.pairs.ForEach(body, [&](uint32_t pair, uint32_t) { RemovePair(state, pair); });
}

void RemoveProxy(State& state, uint32_t slot) {
  if (state.bodies[slot].broad_phase_layer == BroadPhaseLayer::kNowhere) return;
  state.tree(std::exchange(state.bodies.Edit(slot).broad_phase_layer, BroadPhaseLayer::kNowhere))
      .Remove(slot);
}

void UnlistJoint(State& state, uint32_t slot) {
  Joint& joint = state.joints.Edit(slot);
  state.awake_lists_stale |= std::exchange(joint.listed, false);
  for (const uint32_t body : {joint.a, joint.b}) {
    if (state.bodies[body].awake()) state.disturbed.Insert(body);
  }
}

void UnlistJointsOf(State& state, uint32_t body) {
  state.joints.ForEach(body, [&](uint32_t joint, uint32_t) { UnlistJoint(state, joint); });
  state.awake_lists_stale = true;
}

AwakePair ListPair(State& state, uint32_t slot) {
  TAUT_ASSERT(!state.pairs[slot].listed);
  Pair& pair = state.pairs.Edit(slot);
  pair.listed = true;
  const Body& a = state.bodies[pair.a];
  return {.key = PairKey(a.id, state.bodies[pair.b].id),
          .slot = slot,
          .a = pair.a,
          .b = pair.b,
          .manifold = pair.manifold,
          .a_is_dynamic = a.dynamic()};
}

void Waker::Spread(State& state, std::vector<AwakePair>& pairs) {
  bodies_.clear();
  joints_.clear();
  // Visiting a body adds to the set, so this goes by index.
  uint32_t next = 0;
  while (next < state.disturbed.members().size()) {
    const uint32_t slot = state.disturbed.members()[next++];
    if (state.bodies[slot].awake()) Visit(state, slot, pairs);
  }
  state.disturbed.Clear();
  std::sort(bodies_.begin(), bodies_.end());
  std::sort(joints_.begin(), joints_.end());
  state.awake_bodies.Merge(bodies_);
  state.awake_joints.Merge(joints_);
}

void Waker::Visit(State& state, uint32_t slot, std::vector<AwakePair>& pairs) {
  if (!std::exchange(state.bodies.Edit(slot).listed, true)) {
    bodies_.push_back({state.bodies[slot].id, slot});
  }
  state.pairs.ForEach(slot, [&](uint32_t pair, uint32_t other) {
    if (!state.pairs[pair].listed) pairs.push_back(ListPair(state, pair));
    if (state.pairs[pair].manifold != kNone ||
        (state.vehicles.count() > 0 && RollsOn(state, slot, other)))
      WakeIfAsleep(state, other);
  });
  state.joints.ForEach(slot, [&](uint32_t joint_slot, uint32_t other) {
    if (!state.joints[joint_slot].enabled || state.bodies[other].activity == Activity::kSetAside)
      return;
    WakeIfAsleep(state, other);
    if (state.joints[joint_slot].listed) return;
    Joint& joint = state.joints.Edit(joint_slot);
    joint.listed = true;
    joints_.push_back({joint.id, joint_slot, joint.a, joint.b, state.bodies[joint.a].dynamic(),
                       state.bodies[joint.b].dynamic(), joint.flags});
  });
}

// A slot that was freed and taken again is not listed either, since only a tick lists anything.
void PruneAwakeLists(State& state) {
  if (!std::exchange(state.awake_lists_stale, false)) return;
  state.awake_bodies.RemoveIf(
      [&](const AwakeBody& body) { return !state.bodies[body.slot].listed; });
  state.awake_pairs.RemoveIf([&](const AwakePair& pair) { return !state.pairs[pair.slot].listed; });
  state.awake_joints.RemoveIf(
      [&](const AwakeJoint& joint) { return !state.joints[joint.slot].listed; });
}

}  // namespace taut
