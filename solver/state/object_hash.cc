#include "solver/state/object_hash.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace taut {
namespace {

enum Seed : uint64_t {
  kWorld = 1,
  kShape,
  kGroup,
  kIgnored,
  kBody,
  kJoint,
  kCharacter,
  kRigLevel,
  kVehicle
};

// These records are laid out for speed, so they have no field lists. If a later tick reads a new
// member, and it does not follow from the others, hash it here and put it in solver/save.
static_assert(kMemberCount<BodyMotion> == 12 && kMemberCount<BodyDetails> == 7);
static_assert(kMemberCount<Character> == 9 && kMemberCount<Group> == 6 &&
              kMemberCount<Vehicle> == 5);
static_assert(kMemberCount<Manifold> == 21 && kMemberCount<IgnoredPair> == 2);
static_assert(kMemberCount<Joint> == 20 && kMemberCount<Atom> == 6 && kMemberCount<RigLevel> == 12);

// In this order, a pair of neighbours is one load.
void AddQuad(Hasher& hasher, const std::array<float, 4>& values) {
  hasher.AddPair(values[1], values[0]).AddPair(values[3], values[2]);
}

// A raised rig's level changes in every tick, so it is packed into few rounds.
uint64_t HashRigLevel(BodyId id, const RigLevel& level) {
  const auto byte = [](auto value, int place) { return static_cast<uint64_t>(value) << 8 * place; };
  return Hasher(kRigLevel)
      .Add(uint64_t{id} << 32 | std::bit_cast<uint32_t>(level.eased_factor))
      .AddPair(level.surge, level.demand)
      .AddPair(level.barred_seconds, level.stabilized_seconds)
      .Add(byte(level.substep_factor, 0) | byte(level.strained_ticks, 1) | byte(level.direct, 2) |
           byte(level.stacked, 3) | byte(level.bottlenecked, 4) | byte(level.at_limit, 5) |
           byte(level.cause, 6))
      .value();
}

[[gnu::noinline]] uint64_t HashCoupling(const JointDef& def) {
  return Hasher(kJoint).Add(def).value();
}

}  // namespace

uint64_t HashShape(ShapeId id, const Shape& shape) {
  return Hasher(kShape).Add(id, shape.content_hash()).value();
}

// Those that walk a field list are flattened, so that the walk folds into straight-line code.
[[gnu::flatten]] uint64_t HashGroup(const Group& group) {
  Hasher hasher(kGroup);
  hasher.Add(group.id).AddFields<GroupQuality>(group).Add(group.report);
  for (uint32_t i = 0; i < group.name_length; ++i) hasher.Add(static_cast<uint8_t>(group.name[i]));
  return hasher.value();
}

uint64_t HashIgnoredPair(const State& state, const IgnoredPair& pair) {
  const auto [low, high] = std::minmax(state.bodies[pair.a].id, state.bodies[pair.b].id);
  return Hasher(kIgnored).Add(low, high).value();
}

[[gnu::flatten]] uint64_t HashBodyDefinition(BodyId id, const BodyProperties& properties) {
  Hasher hasher(kBody);
  if (properties.character) hasher.Add(*properties.character);
  return hasher.Add(id).AddFields(properties, &BodyProperties::character).value();
}

uint64_t HashBody(const State& state, uint32_t slot) {
  const Body& body = state.bodies[slot];
  const BodyMotion& motion = state.motions[slot];
  Hasher hasher(body.definition_hash + static_cast<uint64_t>(body.activity));
  // Each round waits for the last, so two chains take half as long as one.
  const auto& [v, w] = std::tie(motion.linear_velocity, motion.angular_velocity);
  Hasher speeds(std::bit_cast<uint32_t>(motion.still_seconds));
  speeds.AddPair(v.y, v.x).AddPair(w.x, v.z).AddPair(w.z, w.y);
  hasher.Add(motion.center);
  AddQuad(hasher, std::bit_cast<std::array<float, 4>>(motion.rotation));
  hasher.Add(speeds.value());
  if (!IsZero(motion.steady_acceleration)) hasher.Add(motion.steady_acceleration);
  if (!IsZero(motion.held_spin)) hasher.Add(motion.held_spin);
  if (body.substep_factor != 1) hasher.Add(body.substep_factor, motion.substep_hold);
  if (!IsZero(motion.force) || !IsZero(motion.torque)) hasher.Add(motion.force, motion.torque);
  if (motion.target != TargetPhase::kNone) {
    const BodyDetails& details = state.details[slot];
    hasher.Add(motion.target, details.target_position, details.target_rotation);
  }
  return hasher.value();
}

[[gnu::flatten]] uint64_t HashCharacter(const Character& character) {
  return Hasher(kCharacter)
      .Add(character.state, character.input)
      .AddFields<CharacterDynamics>(character)
      .value();
}

[[gnu::flatten]] uint64_t HashVehicle(const Vehicle& vehicle) {
  return Hasher(kVehicle).Add(vehicle.state, vehicle.input).value();
}

uint64_t HashManifold(const Manifold& manifold) {
  Hasher hasher(manifold.key());
  AddQuad(hasher, manifold.normal_force);
  AddQuad(hasher, manifold.separation);
  if (!IsZero(manifold.rolling_torque)) hasher.Add(manifold.rolling_torque);
  return hasher.Add(manifold.friction_force).value();
}

[[gnu::flatten]] uint64_t HashJointDefinition(const State& state, uint32_t slot) {
  const Joint& joint = state.joints[slot];
  const ConstraintDef& def = state.joint_defs[slot];
  Hasher hasher(kJoint);
  // The kind's fields, the feels and the frames are hashed below, as the atoms and anchors that
  // they became.
  using Def = ConstraintDef;
  hasher.Add(def.id, def.body_a, def.body_b, def.joint.index())
      .AddFields(def, &Def::id, &Def::body_a, &Def::body_b, &Def::joint, &Def::local_frames,
                 &Def::linear_feel, &Def::angular_feel, &Def::enabled);
  if (joint.flags.coupling)
    hasher.Add(HashCoupling(def.joint));  // whose atoms do not hold its numbers
  hasher.Add(joint.enabled, joint.broken, joint.flags.mending, joint.anchor_a, joint.anchor_b,
             joint.frame_a, joint.frame_b, joint.world_anchor);
  for (uint32_t next = joint.first_atom; next != kNone; next = state.atoms[next].next) {
    const Atom& atom = state.atoms[next];
    hasher.Add(TraitsOf(atom.kind).id, atom.feel.kind).AddPair(atom.feel.first, atom.feel.second);
    AddQuad(hasher, atom.parameters);
    AddQuad(hasher, atom.shape);
  }
  return hasher.value();
}

uint64_t HashJoint(const State& state, uint32_t slot) {
  const Joint& joint = state.joints[slot];
  Hasher hasher(joint.definition_hash);
  for (uint32_t atom = joint.first_atom; atom != kNone; atom = state.atoms[atom].next) {
    hasher.Add(state.atoms[atom].force);
  }
  return hasher.value();
}

void RehashBody(State& state, uint32_t slot) {
  state.hash_sum += ReplaceHash(state.motions.Edit(slot).hash, HashBody(state, slot));
}

void RehashJoint(State& state, uint32_t slot) {
  state.hash_sum += ReplaceHash(state.joint_loads.Edit(slot).hash, HashJoint(state, slot));
}

void SetRigLevel(State& state, uint32_t slot, const RigLevel& level) {
  if (level == state.rig_levels[slot]) return;
  const BodyId id = state.bodies[slot].id;
  RigLevel& stored = state.rig_levels.Edit(slot);
  if (stored != RigLevel{}) {
    --state.bodies_with_levels;
    state.hash_sum -= HashRigLevel(id, stored);
  }
  stored = level;
  if (level != RigLevel{}) {
    ++state.bodies_with_levels;
    state.hash_sum += HashRigLevel(id, level);
  }
}

// Trusts no stored hash: where a definition's is stale, the difference spoils the sum.
uint64_t SumOfObjectHashes(const State& state) {
  uint64_t sum = 0;
  for (const auto& [id, shape] : *state.shapes) sum += HashShape(id, *shape);
  for (uint32_t slot = 0; slot < state.groups.slots(); ++slot) {
    if (state.groups[slot].id != 0) sum += HashGroup(state.groups[slot]);
  }
  for (uint32_t slot = 0; slot < state.bodies.slots(); ++slot) {
    const Body& body = state.bodies[slot];
    if (body.id == 0) continue;
    sum += HashBody(state, slot);
    if (state.rig_levels[slot] != RigLevel{}) sum += HashRigLevel(body.id, state.rig_levels[slot]);
    sum += HashBodyDefinition(body.id, state.details[slot].properties) - body.definition_hash;
  }
  for (uint32_t slot = 0; slot < state.characters.slots(); ++slot) {
    if (state.characters[slot].body != kNone) sum += HashCharacter(state.characters[slot]);
  }
  for (uint32_t slot = 0; slot < state.vehicles.slots(); ++slot) {
    if (state.vehicles[slot].body != kNone) sum += HashVehicle(state.vehicles[slot]);
  }
  for (uint32_t slot = 0; slot < state.ignored_pairs.slots(); ++slot) {
    const IgnoredPair& pair = state.ignored_pairs[slot];
    if (pair.a != kNone) sum += HashIgnoredPair(state, pair);
  }
  for (uint32_t slot = 0; slot < state.manifolds.slots(); ++slot) {
    if (state.manifolds[slot].count > 0) sum += HashManifold(state.manifolds[slot]);
  }
  for (uint32_t slot = 0; slot < state.joints.slots(); ++slot) {
    const Joint& joint = state.joints[slot];
    if (joint.id == 0) continue;
    sum += HashJoint(state, slot) + HashJointDefinition(state, slot) - joint.definition_hash;
  }
  return sum;
}

[[gnu::flatten]] uint64_t HashWorld(const WorldSettings& settings, uint64_t sum_of_object_hashes) {
  return Hasher(kWorld).Add(settings, sum_of_object_hashes).value();
}

}  // namespace taut
