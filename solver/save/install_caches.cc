// A tick trusts the state: it indexes by parts and counts, and takes it that whatever an awake body
// touches is awake. So what could break that is checked here, or else is derived and not stored.
#include <algorithm>
#include <array>
#include <cmath>
#include <variant>

#include "solver/broad_phase/layers.h"
#include "solver/characters/definition.h"
#include "solver/islands/substeps.h"
#include "solver/joints/joint_edits.h"
#include "solver/save/caches.h"
#include "solver/save/load_checks.h"
#include "solver/state/activity.h"
#include "solver/state/object_hash.h"
#include "solver/world/body_definition.h"

namespace taut {
namespace {

absl::Status InstallGroup(const GroupCache& cache, State& state) {
  TAUT_ASSIGN_OR_RETURN(slot, FindGroup(state, "id", cache.id));
  state.group_work.Edit(slot) = {};
  if (!cache.figures) return absl::OkStatus();
  TAUT_RETURN_IF_ERROR(Require(cache.figures->solver <= GroupSolver::kDirect &&
                                   cache.figures->fallback <= Fallback::kNoSolution,
                               "figures", "has an unknown solver or fallback"));
  state.group_work.Edit(slot) = {state.tick, *cache.figures};
  return absl::OkStatus();
}

// Only an edit, which displaces a body, or waking can leave it on the wrong layer.
bool MayBeInLayer(BroadPhaseLayer broad_phase_layer, const Body& body, bool displaced) {
  if (broad_phase_layer > BroadPhaseLayer::kNowhere) return false;
  if (broad_phase_layer == BroadPhaseLayerFor(body)) return true;
  if (body.activity == Activity::kSetAside) return false;
  const BroadPhaseLayer at_rest =
      body.dynamic() ? BroadPhaseLayer::kSleeping : BroadPhaseLayer::kFixed;
  return displaced ||
         (BroadPhaseLayerFor(body) == BroadPhaseLayer::kMoving && broad_phase_layer == at_rest);
}

absl::Status CheckProxy(const BodyCache& cache) {
  const Proxy& proxy = cache.proxy;
  for (const Travel& travel : {proxy.last, proxy.next}) {
    TAUT_RETURN_IF_ERROR(CheckComponents("travel.shift", travel.shift, kMaxStoredDistance));
    TAUT_RETURN_IF_ERROR(CheckRange("travel.turn", travel.turn, 0, kInfinity));
  }
  TAUT_RETURN_IF_ERROR(CheckRange("next_travel.turn", proxy.next.turn, 0, kMaxStoredDistance));
  TAUT_RETURN_IF_ERROR(CheckRange("probe", proxy.probe, 0, kMaxStoredDistance));
  if (cache.broad_phase_layer == BroadPhaseLayer::kNowhere) return absl::OkStatus();
  TAUT_RETURN_IF_ERROR(CheckComponents("bounds.min", proxy.bounds.min, 8 * kMaxStoredDistance));
  TAUT_RETURN_IF_ERROR(CheckComponents("bounds.max", proxy.bounds.max, 8 * kMaxStoredDistance));
  return Require(AllLessOrEqual(proxy.bounds.min, proxy.bounds.max), "bounds", "are inside out");
}

absl::Status CheckRigLevel(const RigLevel& level) {
  TAUT_RETURN_IF_ERROR(
      CheckRange("rig_level.substep_factor", level.substep_factor, 1, kMaxSubstepFactor));
  TAUT_RETURN_IF_ERROR(
      CheckRange("rig_level.eased_factor", level.eased_factor, 1, level.substep_factor));
  return Require(level.cause <= RaiseCause::kSinking, "rig_level.cause", "is not known");
}

absl::Status InstallBody(const BodyCache& cache, const WorldRecord& record, State& state) {
  TAUT_ASSIGN_OR_RETURN(slot, FindBody(state, "id", cache.id));
  Body& body = state.bodies.Edit(slot);
  BodyMotion& motion = state.motions.Edit(slot);
  motion.center = cache.center;
  motion.still_seconds = cache.still_seconds;
  motion.steady_acceleration = cache.steady_acceleration;
  motion.held_spin = cache.held_spin;
  motion.substep_hold = cache.substep_hold;
  body.substep_factor = cache.substep_factor;
  TAUT_RETURN_IF_ERROR(CheckRange("substep_factor", cache.substep_factor, 1, kMaxSubstepFactor));
  const RigLevel level = cache.rig_level.value_or(RigLevel{});
  TAUT_RETURN_IF_ERROR(CheckRigLevel(level));
  SetRigLevel(state, slot, level);
  const auto recorded = std::ranges::lower_bound(record.bodies, cache.id, {},
                                                 [](const BodyRecord& r) { return r.def.id; });
  TAUT_RETURN_IF_ERROR(Require(Origin(body, motion) == recorded->def.position, "center",
                               "does not fit the body's position"));
  TAUT_RETURN_IF_ERROR(Require(MayBeInLayer(cache.broad_phase_layer, body, cache.displaced),
                               "shelf", "does not fit the kind of body"));
  TAUT_RETURN_IF_ERROR(Require(cache.displaced || !cache.earlier_sleepers, "displaced",
                               "must be true of a new body"));
  TAUT_RETURN_IF_ERROR(CheckProxy(cache));
  body.broad_phase_layer = cache.broad_phase_layer;
  body.fresh = cache.earlier_sleepers.has_value();
  state.details.Edit(slot).earlier_sleepers = cache.earlier_sleepers.value_or(0);
  state.proxies.Edit(slot) = cache.proxy;
  if (cache.displaced) state.displaced.Insert(slot);
  if (cache.events_due) state.events_due.Insert(slot);
  RehashBody(state, slot);
  return absl::OkStatus();
}

absl::Status InstallCharacterCache(const CharacterCache& cache, State& state) {
  const uint32_t slot = state.character_slots.Find(cache.id);
  if (slot == kNone) return UnknownId("id", "character", cache.id);
  const CharacterDynamics& dynamics = cache.dynamics;
  TAUT_RETURN_IF_ERROR(CheckLength("support", dynamics.support, 2));
  TAUT_RETURN_IF_ERROR(CheckComponents("carried", dynamics.carried, kMaxStoredSpeed));
  TAUT_RETURN_IF_ERROR(CheckComponents("last_velocity", dynamics.last_velocity, kMaxStoredSpeed));
  static_cast<CharacterDynamics&>(state.characters.Edit(slot)) = dynamics;
  RehashCharacter(state, slot);
  return absl::OkStatus();
}

absl::Status ListJoint(uint32_t slot, State& state) {
  Joint& joint = state.joints.Edit(slot);
  const Body& a = state.bodies[joint.a];
  const Body& b = state.bodies[joint.b];
  const bool present = a.activity != Activity::kSetAside && b.activity != Activity::kSetAside;
  TAUT_RETURN_IF_ERROR(Require(joint.enabled && present && (a.awake() || b.awake()), "listed",
                               "needs an enabled joint on an awake body"));
  joint.listed = true;
  state.awake_joints.PushBack(
      {joint.id, slot, joint.a, joint.b, a.dynamic(), b.dynamic(), joint.flags});
  return absl::OkStatus();
}

absl::Status InstallJoint(const JointCache& cache, const WorldRecord& record, State& state) {
  TAUT_ASSIGN_OR_RETURN(slot, FindConstraint(state, cache.id));
  Joint& joint = state.joints.Edit(slot);
  if (joint.a != kWorldSlot) joint.anchor_a = cache.anchor_a;
  if (joint.b != kWorldSlot) joint.anchor_b = cache.anchor_b;
  const auto recorded = std::ranges::lower_bound(
      record.constraints, cache.id, {}, [](const ConstraintRecord& r) { return r.def.id; });
  const LocalFrames frames = FramesOf(state, joint);
  TAUT_RETURN_IF_ERROR(Require(frames.a.position == recorded->frames.a.position &&
                                   frames.b.position == recorded->frames.b.position,
                               "anchors", "do not fit the constraint's frames"));
  TAUT_RETURN_IF_ERROR(CheckRange("mending_rate", cache.mending_rate, 0, 1e3));
  joint.mending_rate = cache.mending_rate;

  size_t atoms = 0;
  for (uint32_t atom = joint.first_atom; atom != kNone; atom = state.atoms[atom].next, ++atoms) {
    if (atoms < cache.atom_forces.size()) state.atoms.Edit(atom).force = cache.atom_forces[atoms];
  }
  TAUT_RETURN_IF_ERROR(
      Require(atoms == cache.atom_forces.size(), "atom_forces", "do not fit the kind"));
  state.joint_loads.Edit(slot).force = cache.force;
  state.joint_loads.Edit(slot).torque = cache.torque;
  RehashJointDefinition(state, slot);
  return cache.listed ? ListJoint(slot, state) : absl::OkStatus();
}

size_t PartCountOf(const State& state, uint32_t body) {
  const ShapeDef& def = ShapeOf(state, body)->def();
  if (const auto* compound = std::get_if<CompoundDef>(&def)) return compound->children.size();
  if (const auto* mesh = std::get_if<MeshDef>(&def)) return mesh->indices.size() / 3;
  const auto* field = std::get_if<HeightFieldDef>(&def);
  return field == nullptr ? 1 : size_t{2} * (field->columns - 1) * (field->rows - 1);
}

absl::Status CheckManifold(const Manifold& m, const IgnoredPair& ends, const State& state) {
  TAUT_RETURN_IF_ERROR(Require(m.thickness > 0, "thickness", "must be positive"));
  TAUT_RETURN_IF_ERROR(CheckRange("manifolds.points", m.count, 1, kMaxManifoldPoints));
  TAUT_RETURN_IF_ERROR(
      Require(m.part_a < PartCountOf(state, ends.a) && m.part_b < PartCountOf(state, ends.b),
              "manifolds", "name a part that the shape lacks"));
  for (const Vec3& axis : {m.normal, m.tangent}) {
    TAUT_RETURN_IF_ERROR(Require(std::fabs(LengthSquared(axis) - 1) < 0.5F, "manifolds",
                                 "need axes of unit length"));
  }
  TAUT_RETURN_IF_ERROR(CheckRange("manifolds.friction", m.friction, 0, limits::kMaxFriction));
  TAUT_RETURN_IF_ERROR(CheckRange("manifolds.restitution", m.restitution, 0, 1));
  TAUT_RETURN_IF_ERROR(CheckComponents("manifolds.arm_a", m.arm_a, kMaxStoredDistance));
  return CheckComponents("manifolds.arm_b", m.arm_b, kMaxStoredDistance);
}

absl::Status InstallPair(const PairCache& cache, State& state) {
  TAUT_ASSIGN_OR_RETURN(ends, FindTwoBodies(state, cache.a, cache.b));
  const Body& a = state.bodies[ends.a];
  const Body& b = state.bodies[ends.b];
  TAUT_RETURN_IF_ERROR(Require(CanPair(a, b), "body_b", "cannot collide with body_a"));
  TAUT_RETURN_IF_ERROR(
      Require(BoundsAllowPair(state, ends.a, ends.b), "body_b", "is not near body_a"));
  TAUT_RETURN_IF_ERROR(
      Require(!cache.slack || a.awake() || b.awake(), "listed", "needs an awake body"));
  TAUT_RETURN_IF_ERROR(
      CheckRange("manifolds.count", cache.manifolds.size(), 0, kMaxCompoundManifolds));
  Pair pair{.a = ends.a, .b = ends.b, .cache = cache.hints};
  for (size_t i = cache.manifolds.size(); i > 0; --i) {
    Manifold manifold = cache.manifolds[i - 1];
    TAUT_RETURN_IF_ERROR(CheckManifold(manifold, ends, state));
    manifold.id_a = cache.a;
    manifold.id_b = cache.b;
    manifold.next = pair.manifold;
    state.hash_sum += manifold.hash = HashManifold(manifold);
    pair.manifold = state.manifolds.Add(manifold);
  }
  const uint32_t slot = state.pairs.Add(pair);
  if (!cache.slack) return absl::OkStatus();
  AwakePair entry = ListPair(state, slot);
  entry.slack = *cache.slack;
  state.awake_pairs.PushBack(entry);
  return absl::OkStatus();
}

absl::Status InstallArrival(const ArrivalCache& cache, State& state) {
  TAUT_ASSIGN_OR_RETURN(ends, FindTwoBodies(state, cache.a, cache.b));
  uint32_t slot = state.contact_pairs.Find(ends.a, ends.b);
  if (slot == kNone) slot = state.contact_pairs.Add({ends.a, ends.b});
  state.contact_pairs.Edit(slot).arrival = cache.contact;
  return absl::OkStatus();
}

void AddToTrees(const std::vector<BodyCache>& bodies, State& state) {
  std::array<std::vector<BoundsTree::Entry>, kBroadPhaseLayers> entries;
  for (const BodyCache& body : bodies) {
    const uint32_t slot = state.body_slots.Find(body.id);
    const BroadPhaseLayer broad_phase_layer = state.bodies[slot].broad_phase_layer;
    if (broad_phase_layer == BroadPhaseLayer::kNowhere) continue;
    entries[static_cast<size_t>(broad_phase_layer)].push_back({state.proxies[slot].bounds, slot});
  }
  for (size_t i = 0; i < kBroadPhaseLayers; ++i) state.trees[i].Insert(entries[i]);
}

// Passes each of a list to `install`, with the arguments that follow.
template <typename Cache>
absl::Status InstallEach(absl::string_view field, const std::vector<Cache>& caches, auto install,
                         auto&... arguments) {
  return TakeEach(field, caches, &Cache::key,
                  [&](const Cache& cache) { return install(cache, arguments...); });
}

}  // namespace

absl::Status InstallCaches(const Caches& caches, const WorldRecord& record, State& state) {
  const auto id_of_def = [](const auto& item) { return item.def.id; };
  const auto id_of_state = [](const auto& item) { return item.state.id; };
  const auto match = [](const auto& cached, const auto& recorded, auto id_of) {
    return std::ranges::equal(
        cached, recorded, {}, [](const auto& cache) { return cache.id; }, id_of);
  };
  TAUT_RETURN_IF_ERROR(Require(match(caches.groups, record.groups, &GroupDef::id) &&
                                   match(caches.bodies, record.bodies, id_of_def) &&
                                   match(caches.characters, record.characters, id_of_state) &&
                                   match(caches.joints, record.constraints, id_of_def),
                               "caches", "must have one item for each object"));
  TAUT_RETURN_IF_ERROR(
      CheckRange("caches.edits.vacated.count", caches.edits.vacated.size(), 0, kMaxVacatedBoxes));
  state.displaced.Clear();
  TAUT_RETURN_IF_ERROR(InstallEach("caches.groups", caches.groups, InstallGroup, state));
  TAUT_RETURN_IF_ERROR(InstallEach("caches.bodies", caches.bodies, InstallBody, record, state));
  TAUT_RETURN_IF_ERROR(
      InstallEach("caches.characters", caches.characters, InstallCharacterCache, state));
  TAUT_RETURN_IF_ERROR(InstallEach("caches.joints", caches.joints, InstallJoint, record, state));
  TAUT_RETURN_IF_ERROR(InstallEach("caches.pairs", caches.pairs, InstallPair, state));
  TAUT_RETURN_IF_ERROR(InstallEach("caches.arrivals", caches.arrivals, InstallArrival, state));
  state.fresh_sleepers = caches.edits.fresh_sleepers;
  for (const VacatedBox& box : caches.edits.vacated) state.vacated.PushBack(box);
  AddToTrees(caches.bodies, state);
  return absl::OkStatus();
}

}  // namespace taut
