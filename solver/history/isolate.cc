#include <algorithm>
#include <vector>

#include "solver/broad_phase/layers.h"
#include "solver/state/activity.h"
#include "solver/state/object_hash.h"
#include "solver/world/world_impl.h"
#include "taut/embed/reach.h"

namespace taut {

bool CanIsolate(const World& world) {
  const State& state = WorldAccess::ImplOf(world).state;
  return state.fresh_sleepers == 0 &&
         std::ranges::none_of(state.displaced.members(), [&](uint32_t slot) {
           const Body& body = state.bodies[slot];
           return body.fresh || (body.broad_phase_layer == BroadPhaseLayer::kNowhere &&
                                 BroadPhaseLayerFor(body) != BroadPhaseLayer::kNowhere);
         });
}

bool HasRoomFor(const World& world, size_t objects, size_t groups) {
  const State& state = WorldAccess::ImplOf(world).state;
  return state.body_slots.size() + objects < limits::kMaxBodies &&
         state.joint_slots.size() + objects < limits::kMaxConstraints &&
         state.ignored_pairs.count() + objects < limits::kMaxIgnoredPairs &&
         state.group_slots.size() + groups < limits::kMaxGroups;
}

void Isolate(World& world, std::span<const BodyId> bodies) {
  State& state = WorldAccess::ImplOf(world).state;
  PruneAwakeLists(state);
  std::vector<uint8_t> kept(state.bodies.slots());
  for (const BodyId id : bodies) {
    if (const uint32_t slot = state.body_slots.Find(id); slot != kNone) kept[slot] = 1;
  }
  const auto stop = [&](uint32_t slot) {
    if (kept[slot] != 0) return false;
    if (!state.bodies[slot].awake()) return true;
    Body& body = state.bodies.Edit(slot);
    body.activity = Activity::kAsleep;
    body.listed = false;
    if constexpr (kAssertions) RehashBody(state, slot);  // nothing else reads this world's hash
    return true;
  };
  state.awake_bodies.RemoveIf([&](const AwakeBody& body) { return stop(body.slot); });
  for (SlotSet* marked : {&state.disturbed, &state.displaced, &state.events_due}) {
    std::vector<uint32_t> slots(marked->members().begin(), marked->members().end());
    marked->Clear();
    for (const uint32_t slot : slots) {
      if (!stop(slot)) marked->Insert(slot);
    }
  }
  const auto unlist = [&](auto& list, auto& edges) {
    list.RemoveIf([&](const auto& entry) {
      if (kept[entry.a] != 0 || kept[entry.b] != 0) return false;
      edges.Edit(entry.slot).listed = false;
      return true;
    });
  };
  unlist(state.awake_pairs, state.pairs);
  unlist(state.awake_joints, state.joints);
}

}  // namespace taut
