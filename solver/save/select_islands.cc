#include <algorithm>

#include "solver/save/subset.h"
#include "solver/world/world_impl.h"
#include "taut/embed/fragment.h"

namespace taut {

std::vector<GroupId> GroupsOf(const World& world, const std::vector<BodyId>& bodies,
                              const std::vector<BodyId>& among) {
  const State& state = WorldAccess::ImplOf(world).state;
  const Selection selection{bodies};
  const Subset subset(state, selection, &among);
  IdMap groups;
  const auto add = [&](uint32_t slot) {
    if (slot != 0) groups.Set(state.groups[slot].id, 0);
  };
  for (const uint32_t slot : subset.Bodies()) add(state.body_groups[slot]);
  for (const uint32_t slot : subset.Edges(state.joints)) add(state.joints[slot].group);
  return groups.SortedIds();
}

std::vector<BodyId> IslandsOf(const World& world, std::vector<BodyId> bodies,
                              const std::vector<BodyId>& among) {
  const State& state = WorldAccess::ImplOf(world).state;
  IdMap found;
  const auto add = [&](uint32_t other) {
    const Body& body = state.bodies[other];
    if (body.dynamic() && std::ranges::binary_search(among, body.id)) bodies.push_back(body.id);
  };
  while (!bodies.empty()) {
    const BodyId id = bodies.back();
    bodies.pop_back();
    if (found.Find(id) != kNone) continue;
    found.Set(id, 0);
    const uint32_t slot = state.body_slots.Find(id);
    if (slot == kNone) continue;
    state.joints.ForEach(slot, [&](uint32_t, uint32_t other) { add(other); });
    if (!state.bodies[slot].dynamic()) continue;
    state.pairs.ForEach(slot, [&](uint32_t pair, uint32_t other) {
      if (state.pairs[pair].manifold != kNone) add(other);
    });
  }
  return found.SortedIds();
}

}  // namespace taut
