#include "taut/embed/neighborhood.h"

#include "solver/history/paths.h"
#include "solver/state/object_hash.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

uint64_t HashGroupAt(const State& state, uint32_t slot) {
  return slot == 0 ? 0 : HashGroup(state.groups[slot]);
}

// A sum, since the order of a body's edges depends on history.
uint64_t HashLinks(const State& state, uint32_t slot) {
  uint64_t sum = 0;
  state.pairs.ForEach(slot, [&](uint32_t pair, uint32_t other) {
    sum += Hasher(state.bodies[other].id).value();
    for (uint32_t i = state.pairs[pair].manifold; i != kNone; i = state.manifolds[i].next)
      sum += state.manifolds[i].hash;
  });
  state.joints.ForEach(slot, [&](uint32_t joint, uint32_t) {
    sum += state.joint_loads[joint].hash + HashGroupAt(state, state.joints[joint].group);
  });
  // A launch pad acts only on a body that it has no overlap with yet.
  state.sensor_overlaps.ForEach(slot, [&](uint32_t overlap, uint32_t other) {
    sum += Hasher(state.bodies[other].id).Add(state.sensor_overlaps[overlap].a == slot).value();
  });
  return sum;
}

}  // namespace

struct Neighborhood::Impl {
  void AddMet(const Reach& reach, std::vector<BodyId>& found) {
    paths.ForEachMet(
        reach, state, [&](BodyId id) { found.push_back(id); },
        [&](uint32_t slot) { found.push_back(state.bodies[slot].id); });
  }

  const State& state;
  Paths paths;
};

Neighborhood::Neighborhood(const World& checkpoint, std::span<const TickActivity* const> ticks) {
  const StandardFloatEnvironment environment;
  impl_ = std::make_unique<Impl>(
      Impl{WorldAccess::ImplOf(checkpoint).state, Paths(ticks, GetTreeQuery(checkpoint.simd()))});
}

Neighborhood::~Neighborhood() = default;

std::vector<BodyId> Neighborhood::Near(BodyId id) {
  const State& state = impl_->state;
  std::vector<BodyId> found;
  impl_->paths.ForEachReachOf(id, [&](const Reach& reach) { impl_->AddMet(reach, found); });
  const uint32_t slot = state.body_slots.Find(id);
  if (slot == kNone) return found;
  if (Paths::CanBeMetIn(state.bodies[slot].broad_phase_layer))
    impl_->AddMet(Paths::ReachAt(state, slot), found);
  const auto add = [&](uint32_t other) {
    if (other != kWorldSlot) found.push_back(state.bodies[other].id);
  };
  Paths::ForEachPartner(state, slot, add);
  state.joints.ForEach(slot, [&](uint32_t, uint32_t other) { add(other); });
  return found;
}

std::vector<BodyId> Neighborhood::Within(const Aabb& box) {
  std::vector<BodyId> found;
  impl_->AddMet({.box = box}, found);
  return found;
}

void ForEachBodyWithin(const World& world, const Aabb& box, BodyVisitor visit) {
  const State& state = WorldAccess::ImplOf(world).state;
  std::vector<uint32_t> slots;
  Paths::FindBodies(state, GetTreeQuery(world.simd()), box, slots);
  for (const uint32_t slot : slots)
    visit(state.bodies[slot].id, state.bodies[slot].layers, state.proxies[slot].bounds);
}

std::optional<Motion> MotionOf(const World& world, BodyId id) {
  const State& state = WorldAccess::ImplOf(world).state;
  const uint32_t slot = state.body_slots.Find(id);
  return slot == kNone ? std::nullopt : std::optional(state.bodies[slot].motion);
}

uint64_t HashWithLinks(const World& world, BodyId id) {
  const State& state = WorldAccess::ImplOf(world).state;
  const uint32_t slot = state.body_slots.Find(id);
  if (slot == kNone) return 0;
  Hasher hasher(state.motions[slot].hash);
  hasher.Add(state.rig_levels[slot], HashGroupAt(state, state.body_groups[slot]));
  if (const uint32_t character = state.character_slots.Find(id); character != kNone)
    hasher.Add(state.characters[character].hash);
  if (state.bodies[slot].vehicle) hasher.Add(VehicleOf(state, slot).hash);
  // They decide which pairs it has.
  if (state.bodies[slot].broad_phase_layer != BroadPhaseLayer::kNowhere)
    hasher.Add(state.proxies[slot].bounds.min, state.proxies[slot].bounds.max);
  if (state.bodies[slot].dynamic()) hasher.Add(HashLinks(state, slot));
  return hasher.value();
}

}  // namespace taut
