#include "solver/joints/joint_edits.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "solver/broad_phase/filter.h"
#include "solver/joints/joint_state.h"
#include "solver/state/activity.h"
#include "solver/state/object_hash.h"
#include "taut/assert.h"

namespace taut {

void RelationChanged(State& state, uint32_t a, uint32_t b) {
  const uint32_t pair = state.pairs.Find(a, b);
  if (pair != kNone && !MayCollide(state, a, b)) RemovePair(state, pair);
  for (const uint32_t slot : {a, b}) {
    const Body& body = state.bodies[slot];
    // Whether or not they may collide now, which would depend on the order of several edits.
    if (body.dynamic()) state.displaced.Insert(slot);
    if (!body.fresh) WakeBody(state, slot);
    if (body.awake()) state.disturbed.Insert(slot);
  }
}

void FreeAtoms(State& state, uint32_t first) {
  while (first != kNone) state.atoms.Remove(std::exchange(first, state.atoms[first].next));
}

void RehashJointDefinition(State& state, uint32_t slot) {
  state.joints.Edit(slot).definition_hash = HashJointDefinition(state, slot);
  RehashJoint(state, slot);
}

void Unload(State& state, uint32_t slot) {
  for (uint32_t atom = state.joints[slot].first_atom; atom != kNone;
       atom = state.atoms[atom].next) {
    state.atoms.Edit(atom).force = {};
  }
  JointLoad& load = state.joint_loads.Edit(slot);
  load.force = load.torque = {};
}

// At a joint's usual pace a gap of a metre would close at 60 m/s, and fling the bodies.
void PaceMending(State& state, uint32_t slot) {
  constexpr float kSpeed = 1;       // m/s and rad/s
  constexpr float kClosed = 2e-3F;  // m and rad
  // A row with a feel of its own keeps its own pace, and may sag for good.
  const ConstraintState now = MeasureJoint(state, slot, state.joints[slot].rigid_atoms);
  const float error = Max(now.linear_error, now.angular_error);
  Joint& joint = state.joints.Edit(slot);
  if (error > kClosed) {
    joint.mending_rate = kSpeed / error;
    return;
  }
  joint.flags.mending = false;
  UnlistJoint(state, slot);
  RehashJointDefinition(state, slot);
}

void BreakJoints(State& state) {
  for (const AwakeJoint& entry : state.awake_joints) {
    if (entry.flags.mending) PaceMending(state, entry.slot);
    if (!entry.flags.breakable || entry.flags.mending) continue;
    const ConstraintDef& def = state.joint_defs[entry.slot];
    const JointLoad load = state.joint_loads[entry.slot];
    if (Length(load.force) <= def.break_force && Length(load.torque) <= def.break_torque) continue;
    state.events.PushBack(
        {EventKind::kConstraintBroken, entry.id, def.tag, state.tick, load.force, load.torque});
    Joint& joint = state.joints.Edit(entry.slot);
    joint.broken = true;
    joint.enabled = state.joint_defs.Edit(entry.slot).enabled = false;
    UnlistJoint(state, entry.slot);
    Unload(state, entry.slot);
    RehashJointDefinition(state, entry.slot);
    RelationChanged(state, entry.a, entry.b);
  }
}

void RemoveJoint(State& state, uint32_t slot) {
  const Joint joint = state.joints[slot];
  TAUT_ASSERT(joint.id != 0 && state.groups[joint.group].members > 0);
  state.events.PushBack(
      {EventKind::kConstraintRemoved, joint.id, state.joint_defs[slot].tag, state.tick});
  state.hash_sum -= std::exchange(state.joint_loads.Edit(slot), {}).hash;
  state.awake_lists_stale |= joint.listed;
  --state.groups.Edit(joint.group).members;
  state.couplings -= joint.flags.coupling ? 1 : 0;
  FreeAtoms(state, joint.first_atom);
  state.joint_slots.Erase(joint.id);
  state.joints.Remove(slot);
  RelationChanged(state, joint.a, joint.b);
  WakeBody(state, joint.a);  // even one that was created asleep, since it may have hung from this
  WakeBody(state, joint.b);
}

void RemoveJointsOf(State& state, uint32_t body, bool keep_if_other_is_dynamic) {
  std::vector<uint32_t> slots;
  state.joints.ForEach(body, [&](uint32_t joint, uint32_t other) {
    if (!keep_if_other_is_dynamic || !state.bodies[other].dynamic()) slots.push_back(joint);
  });
  std::ranges::sort(slots, {}, [&](uint32_t slot) { return state.joints[slot].id; });
  for (const uint32_t slot : slots) RemoveJoint(state, slot);
}

void ShiftJointAnchors(State& state, uint32_t body, const Vec3& local_shift) {
  state.joints.ForEach(body, [&](uint32_t slot, uint32_t) {
    Joint& joint = state.joints.Edit(slot);
    (joint.a == body ? joint.anchor_a : joint.anchor_b) += local_shift;
    RehashJointDefinition(state, slot);
  });
}

}  // namespace taut
