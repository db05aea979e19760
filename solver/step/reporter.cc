#include "solver/step/reporter.h"

#include <algorithm>
#include <iterator>

#include "solver/core/parallel.h"
#include "solver/joints/joint_state.h"
#include "solver/quality/feedback.h"

namespace taut {

BodyState StateOf(const State& state, uint32_t slot) {
  const Body& body = state.bodies[slot];
  const BodyMotion& motion = state.motions[slot];
  return {body.id,         body.activity,          Origin(body, motion),
          motion.rotation, motion.linear_velocity, motion.angular_velocity};
}

namespace {

void ListCharacters(const State& state, Changes& changes) {
  changes.characters.clear();
  for (uint32_t slot = 0; slot < state.characters.slots(); ++slot) {
    const CharacterState& character = state.characters[slot].state;
    if (std::ranges::binary_search(changes.bodies, character.id, {}, &BodyState::id)) {
      changes.characters.push_back(character);
    }
  }
  std::ranges::sort(changes.characters, {}, &CharacterState::id);
}

// It assigns over the last report's states, whose lists then need no allocation.
void ListVehicles(const State& state, Changes& changes) {
  size_t count = 0;
  for (size_t i = 0; i < changes.bodies.size() && count < state.vehicles.count(); ++i) {
    const uint32_t slot = state.vehicle_slots.Find(changes.bodies[i].id);
    if (slot == kNone) continue;
    if (count == changes.vehicles.size()) changes.vehicles.emplace_back();
    changes.vehicles[count++] = state.vehicles[slot].state;
  }
  changes.vehicles.resize(count);
}

}  // namespace

void Reporter::Report(State& state, bool after_tick, Changes* changes) {
  if (changes != nullptr) {
    ListBodies(state, {state.awake_bodies.data(), after_tick ? state.awake_bodies.size() : 0},
               *changes);
    ListCharacters(state, *changes);
    ListVehicles(state, *changes);
    ListConstraints(state, after_tick, *changes);
    changes->groups.clear();
    if (after_tick) ListSolvedGroups(state, changes->groups);
    std::vector<BodyId>& removed = changes->removed_bodies;
    removed.assign(state.removed_bodies.begin(), state.removed_bodies.end());
    std::ranges::sort(removed);
    removed.erase(std::unique(removed.begin(), removed.end()), removed.end());
    std::erase_if(removed, [&](BodyId id) { return state.body_slots.Find(id) != kNone; });
    changes->events.assign(state.events.begin(), state.events.end());
  }
  state.unreported.Clear();
  state.unreported_joints.Clear();
  state.removed_bodies.Resize(0);
  state.events.Resize(0);
}

void Reporter::ListConstraints(const State& state, bool after_tick, Changes& changes) {
  changes.constraints.clear();
  if (after_tick) {
    for (const AwakeJoint& joint : state.awake_joints) {
      if (!joint.flags.report || state.unreported_joints.Contains(joint.slot)) continue;
      changes.constraints.push_back(MeasureJoint(state, joint.slot));
    }
  }
  for (const uint32_t slot : state.unreported_joints.members()) {
    if (state.joints[slot].flags.report) changes.constraints.push_back(MeasureJoint(state, slot));
  }
  std::ranges::sort(changes.constraints, {}, &ConstraintState::id);
}

void Reporter::ListBodies(const State& state, std::span<const AwakeBody> moved, Changes& changes) {
  edited_.clear();
  for (const uint32_t slot : state.unreported.members()) {
    if (state.bodies[slot].id != 0) edited_.push_back({state.bodies[slot].id, slot});
  }
  if (!edited_.empty()) {
    std::sort(edited_.begin(), edited_.end());
    merged_.clear();
    std::set_union(moved.begin(), moved.end(), edited_.begin(), edited_.end(),
                   std::back_inserter(merged_));
    moved = merged_;
  }
  changes.bodies.resize(moved.size());
  ParallelFor(moved.size(), 1024, [&](uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; ++i) changes.bodies[i] = StateOf(state, moved[i].slot);
  });
}

}  // namespace taut
