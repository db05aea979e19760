// From a state to values that name no slot.
#include "taut/embed/record.h"

#include <algorithm>
#include <tuple>

#include "solver/save/subset.h"
#include "solver/world/body_definition.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

// One item for each object.
auto Each(const std::vector<uint32_t>& slots, auto&& make) {
  std::vector<decltype(make(uint32_t{}))> items;
  items.reserve(slots.size());
  for (const uint32_t slot : slots) items.push_back(make(slot));
  return items;
}

BodyRecord RecordOfBody(const State& state, uint32_t slot) {
  const BodyDetails& details = state.details[slot];
  const BodyMotion& motion = state.motions[slot];
  const BodyState now = StateOf(state, slot);
  BodyRecord record{.def = {now.id, details.properties, now.position, now.rotation,
                            now.linear_velocity, now.angular_velocity},
                    .activity = now.activity,
                    .announced = details.announced};
  if (motion.force != Vec3{} || motion.torque != Vec3{}) {
    record.force = motion.force;
    record.torque = motion.torque;
  }
  if (motion.target != TargetPhase::kNone) {
    record.target = {{details.target_position, details.target_rotation},
                     motion.target == TargetPhase::kReached};
  }
  return record;
}

void RecordPairs(const Subset& subset, WorldRecord& record) {
  const State& state = subset.state();
  for (const uint32_t slot : subset.Edges(state.ignored_pairs)) {
    const auto [a, b] = state.ignored_pairs[slot];
    record.ignored_pairs.emplace_back(std::minmax(state.bodies[a].id, state.bodies[b].id));
  }
  for (const uint32_t slot : subset.Edges(state.contact_pairs)) {
    const ContactPair& contact_pair = state.contact_pairs[slot];
    if (contact_pair.listener == 0) continue;
    const BodyId a = state.bodies[contact_pair.a].id;
    record.contact_pairs.emplace_back(
        contact_pair.listener, a == contact_pair.listener ? state.bodies[contact_pair.b].id : a);
  }
  for (const uint32_t slot : subset.Edges(state.sensor_overlaps)) {
    const auto [sensor, body] = state.sensor_overlaps[slot];
    record.sensor_overlaps.emplace_back(state.bodies[sensor].id, state.bodies[body].id);
  }
  std::ranges::sort(record.ignored_pairs);
  std::ranges::sort(record.contact_pairs);
  std::ranges::sort(record.sensor_overlaps);
}

GroupCache CacheOfGroup(const State& state, uint32_t slot) {
  GroupCache cache{state.groups[slot].id};
  const GroupWork& work = state.group_work[slot];
  if (state.tick > 0 && work.tick == state.tick) cache.figures = work.figures;
  return cache;
}

BodyCache CacheOfBody(const State& state, uint32_t slot) {
  const Body& body = state.bodies[slot];
  const RigLevel& level = state.rig_levels[slot];
  return {.id = body.id,
          .center = state.motions[slot].center,
          .still_seconds = state.motions[slot].still_seconds,
          .steady_acceleration = state.motions[slot].steady_acceleration,
          .held_spin = state.motions[slot].held_spin,
          .substep_factor = body.substep_factor,
          .substep_hold = state.motions[slot].substep_hold,
          .rig_level = level == RigLevel{} ? std::nullopt : std::optional(level),
          .broad_phase_layer = body.broad_phase_layer,
          .proxy = state.proxies[slot],
          .displaced = state.displaced.Contains(slot),
          // A new body may have this mark from its slot's last owner, and has no use for it.
          .events_due = !body.fresh && state.events_due.Contains(slot),
          .earlier_sleepers =
              body.fresh ? std::optional(state.details[slot].earlier_sleepers) : std::nullopt};
}

JointCache CacheOfJoint(const State& state, uint32_t slot) {
  const Joint& joint = state.joints[slot];
  JointCache cache{.id = joint.id,
                   .anchor_a = joint.anchor_a,
                   .anchor_b = joint.anchor_b,
                   .mending_rate = joint.mending_rate,
                   .listed = joint.listed,
                   .force = state.joint_loads[slot].force,
                   .torque = state.joint_loads[slot].torque};
  for (uint32_t atom = joint.first_atom; atom != kNone; atom = state.atoms[atom].next) {
    cache.atom_forces.push_back(state.atoms[atom].force);
  }
  return cache;
}

std::vector<PairCache> CachesOfPairs(const Subset& subset) {
  const State& state = subset.state();
  const std::vector<AwakePair> order = subset.PairKeys();
  std::vector<PairCache> caches;
  caches.reserve(order.size());
  auto awake = state.awake_pairs.begin();
  for (const AwakePair& entry : order) {
    const Pair& pair = state.pairs[entry.slot];
    PairCache& cache = caches.emplace_back();
    cache = {state.bodies[pair.a].id, state.bodies[pair.b].id, std::nullopt, pair.cache};
    if (pair.listed) {
      while (awake->key < entry.key) ++awake;
      TAUT_ASSERT(awake->slot == entry.slot);
      cache.slack = Max(awake->slack, 0);  // all slack that is used up acts alike
    }
    for (uint32_t next = pair.manifold; next != kNone; next = state.manifolds[next].next) {
      cache.manifolds.push_back(state.manifolds[next]);
    }
  }
  return caches;
}

std::vector<ArrivalCache> CachesOfArrivals(const Subset& subset) {
  const State& state = subset.state();
  std::vector<ArrivalCache> caches;
  for (const uint32_t slot : subset.Edges(state.contact_pairs)) {
    const ContactPair& contact_pair = state.contact_pairs[slot];
    if (!contact_pair.arrival) continue;
    const auto [low, high] =
        std::minmax(state.bodies[contact_pair.a].id, state.bodies[contact_pair.b].id);
    caches.push_back({low, high, *contact_pair.arrival});
  }
  std::ranges::sort(caches, {}, &ArrivalCache::key);
  return caches;
}

// One edit may vacate many boxes, in any order. The last of a full list keeps its place, since it
// takes in all later ones.
EditCache CacheOfEdits(const State& state) {
  EditCache cache{state.fresh_sleepers, {state.vacated.begin(), state.vacated.end()}};
  const auto end = cache.vacated.begin() + std::min(state.vacated.size(), kMaxVacatedBoxes - 1);
  std::ranges::sort(cache.vacated.begin(), end, {}, [](const VacatedBox& v) {
    const auto& [low, high] = v.box;
    return std::tuple(v.sleepers, low.x, low.y, low.z, high.x, high.y, high.z);
  });
  return cache;
}

// Without shapes.
WorldRecord RecordObjects(const World& world, const Subset& subset) {
  const State& state = subset.state();
  WorldRecord record{
      {.settings = state.settings, .tick = state.tick, .next_ids = world.next_ids()}};
  record.groups =
      Each(subset.Groups(), [&](uint32_t slot) { return *world.GetGroup(state.groups[slot].id); });
  record.bodies = Each(subset.Bodies(), [&](uint32_t slot) { return RecordOfBody(state, slot); });
  record.characters = Each(subset.OfBodies(state.character_slots), [&](uint32_t slot) {
    return CharacterRecord{state.characters[slot].state, state.characters[slot].input};
  });
  record.vehicles = Each(subset.OfBodies(state.vehicle_slots), [&](uint32_t slot) {
    return VehicleRecord{state.vehicles[slot].state, state.vehicles[slot].input};
  });
  record.constraints = Each(subset.Joints(), [&](uint32_t slot) {
    const Joint& joint = state.joints[slot];
    return ConstraintRecord{state.joint_defs[slot], FramesOf(state, joint), joint.broken,
                            joint.flags.mending};
  });
  RecordPairs(subset, record);
  return record;
}

}  // namespace

LocalFrames FramesOf(const State& state, const Joint& joint) {
  const auto position = [&](uint32_t body, const Vec3& anchor) {
    if (body == kWorldSlot) return joint.world_anchor;
    return Position{} + anchor + state.bodies[body].local_center;
  };
  return {{position(joint.a, joint.anchor_a), joint.frame_a},
          {position(joint.b, joint.anchor_b), joint.frame_b}};
}

WorldRecord RecordOf(const World& world) {
  const StandardFloatEnvironment environment;
  const State& state = WorldAccess::ImplOf(world).state;
  WorldRecord record = RecordObjects(world, Subset(state));
  record.shapes.assign(state.shapes->begin(), state.shapes->end());
  return record;
}

Caches GatherCaches(const Subset& subset) {
  const State& state = subset.state();
  const auto of_character = [&](uint32_t slot) {
    return CharacterCache{state.characters[slot].state.id, state.characters[slot]};
  };
  return {Each(subset.Groups(), [&](uint32_t slot) { return CacheOfGroup(state, slot); }),
          Each(subset.Bodies(), [&](uint32_t slot) { return CacheOfBody(state, slot); }),
          Each(subset.OfBodies(state.character_slots), of_character),
          Each(subset.Joints(), [&](uint32_t slot) { return CacheOfJoint(state, slot); }),
          CachesOfPairs(subset),
          CachesOfArrivals(subset),
          subset.whole() ? CacheOfEdits(state) : EditCache{}};
}

Fragment Extract(const World& world, const Selection& selection, const std::vector<BodyId>* among) {
  const StandardFloatEnvironment environment;
  const State& state = WorldAccess::ImplOf(world).state;
  const Subset subset(state, selection, among);
  Fragment fragment{RecordObjects(world, subset), std::make_shared<Caches>(GatherCaches(subset))};
  ShapeMap used;
  for (const BodyRecord& body : fragment.record.bodies) {
    for (const ShapeId id : {body.def.properties.shape, CrouchShapeOf(body.def.properties)}) {
      if (id != 0 && !used.contains(id)) used[id] = state.shapes->at(id);
    }
  }
  fragment.record.shapes.assign(used.begin(), used.end());
  return fragment;
}

}  // namespace taut
