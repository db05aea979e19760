// From a state to values that name no slot.
#include "taut/embed/record.h"

#include <algorithm>
#include <tuple>

#include "solver/save/caches.h"
#include "solver/world/body_definition.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

// One item for each object, by id.
auto EachById(const IdMap& slots, auto&& make) {
  std::vector<decltype(make(uint32_t{}))> items;
  items.reserve(slots.size());
  for (const uint32_t id : slots.SortedIds()) items.push_back(make(slots.Find(id)));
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

void RecordOpenEvents(const State& state, WorldRecord& record) {
  for (uint32_t slot = 0; slot < state.contact_pairs.slots(); ++slot) {
    const ContactPair& contact_pair = state.contact_pairs[slot];
    if (contact_pair.listener == 0) continue;
    const BodyId a = state.bodies[contact_pair.a].id;
    record.contact_pairs.emplace_back(
        contact_pair.listener, a == contact_pair.listener ? state.bodies[contact_pair.b].id : a);
  }
  for (uint32_t slot = 0; slot < state.sensor_overlaps.slots(); ++slot) {
    const auto [sensor, body] = state.sensor_overlaps[slot];
    if (sensor != kNone)
      record.sensor_overlaps.emplace_back(state.bodies[sensor].id, state.bodies[body].id);
  }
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

std::vector<PairCache> CachesOfPairs(const State& state) {
  // All slack that is used up acts alike.
  std::vector<float> slacks(state.pairs.slots());
  for (const AwakePair& entry : state.awake_pairs) slacks[entry.slot] = Max(entry.slack, 0);
  std::vector<PairCache> caches;
  caches.reserve(state.pairs.count());
  for (uint32_t slot = 0; slot < state.pairs.slots(); ++slot) {
    const Pair& pair = state.pairs[slot];
    if (pair.a == kNone) continue;
    PairCache cache{state.bodies[pair.a].id, state.bodies[pair.b].id,
                    pair.listed ? std::optional(slacks[slot]) : std::nullopt, pair.cache};
    for (uint32_t next = pair.manifold; next != kNone; next = state.manifolds[next].next) {
      cache.manifolds.push_back(state.manifolds[next]);
    }
    caches.push_back(std::move(cache));
  }
  std::ranges::sort(caches, {}, &PairCache::key);
  return caches;
}

std::vector<ArrivalCache> CachesOfArrivals(const State& state) {
  std::vector<ArrivalCache> caches;
  for (uint32_t slot = 0; slot < state.contact_pairs.slots(); ++slot) {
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
  WorldRecord record{{.settings = state.settings,
                      .tick = state.tick,
                      .next_ids = world.next_ids(),
                      .ignored_pairs = world.IgnoredPairs()},
                     {state.shapes->begin(), state.shapes->end()}};
  for (const GroupId id : world.GroupIds()) record.groups.push_back(*world.GetGroup(id));
  record.bodies =
      EachById(state.body_slots, [&](uint32_t slot) { return RecordOfBody(state, slot); });
  record.characters = EachById(state.character_slots, [&](uint32_t slot) {
    return CharacterRecord{state.characters[slot].state, state.characters[slot].input};
  });
  record.constraints = EachById(state.joint_slots, [&](uint32_t slot) {
    const Joint& joint = state.joints[slot];
    return ConstraintRecord{state.joint_defs[slot], FramesOf(state, joint), joint.broken,
                            joint.flags.mending};
  });
  RecordOpenEvents(state, record);
  return record;
}

Caches GatherCaches(const State& state) {
  const auto of_character = [&](uint32_t slot) {
    return CharacterCache{state.characters[slot].state.id, state.characters[slot]};
  };
  return {EachById(state.group_slots, [&](uint32_t slot) { return CacheOfGroup(state, slot); }),
          EachById(state.body_slots, [&](uint32_t slot) { return CacheOfBody(state, slot); }),
          EachById(state.character_slots, of_character),
          EachById(state.joint_slots, [&](uint32_t slot) { return CacheOfJoint(state, slot); }),
          CachesOfPairs(state),
          CachesOfArrivals(state),
          CacheOfEdits(state)};
}

}  // namespace taut
