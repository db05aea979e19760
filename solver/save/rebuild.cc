// Definitions pass the checks of the API. State has checks of its own, since a live world holds
// much that no creation would accept, such as a body that has left its bounds.
#include <cmath>
#include <limits>
#include <utility>

#include "solver/broad_phase/filter.h"
#include "solver/characters/definition.h"
#include "solver/joints/joint_edits.h"
#include "solver/save/caches.h"
#include "solver/save/load_checks.h"
#include "solver/state/activity.h"
#include "solver/state/object_hash.h"
#include "solver/vehicles/definition.h"
#include "solver/world/constraints.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"
#include "taut/embed/usage.h"

namespace taut {
namespace {

constexpr double kFinite = std::numeric_limits<float>::max();
// So that the count of ticks never wraps.
constexpr uint64_t kMaxTick = uint64_t{1} << 62;

// What to ask a creation for, so that it gives `id`. An assigned id comes from the counter.
absl::StatusOr<uint32_t> Request(uint32_t id, uint32_t saved_counter, uint32_t& counter) {
  TAUT_RETURN_IF_ERROR(Require(id != 0, "id", "must not be 0"));
  if (id < kFirstAssignedId) return id;
  TAUT_RETURN_IF_ERROR(
      Require(saved_counter == 0 || id < saved_counter, "id", "has not been assigned yet"));
  counter = id;
  return 0;
}

absl::Status CheckUnit(absl::string_view field, const Quat& q) {
  return Require(std::fabs(LengthSquared(VectorPart(q)) + q.w * q.w - 1) < 1e-3F, field,
                 "must be of unit length");
}

absl::Status CheckState(const BodyRecord& record) {
  const BodyDef& now = record.def;
  const bool awake = record.activity == Activity::kAwake;
  TAUT_RETURN_IF_ERROR(Require(!awake || now.properties.motion != Motion::kStatic, "activity",
                               "a static body cannot be awake"));
  TAUT_RETURN_IF_ERROR(
      CheckComponents("position", now.position,
                      record.activity == Activity::kSetAside ? kFinite : kMaxStoredDistance));
  TAUT_RETURN_IF_ERROR(CheckUnit("rotation", now.rotation));
  TAUT_RETURN_IF_ERROR(
      CheckComponents("linear_velocity", now.linear_velocity, awake ? kMaxStoredSpeed : 0));
  TAUT_RETURN_IF_ERROR(
      CheckComponents("angular_velocity", now.angular_velocity, awake ? 2 * limits::kMaxSpin : 0));
  TAUT_RETURN_IF_ERROR(CheckComponents("force", record.force.value_or(Vec3{}), kFinite));
  TAUT_RETURN_IF_ERROR(CheckComponents("torque", record.torque.value_or(Vec3{}), kFinite));
  if (!record.target) return absl::OkStatus();
  TAUT_RETURN_IF_ERROR(
      Require(now.properties.motion == Motion::kKinematic, "target", "needs a kinematic body"));
  TAUT_RETURN_IF_ERROR(
      CheckComponents("target.position", record.target->pose.position, limits::kMaxDistance));
  return CheckUnit("target.rotation", record.target->pose.rotation);
}

class Rebuilder {
 public:
  Rebuilder(const WorldRecord& record, World& world)
      : record_(record), world_(world), state_(WorldAccess::ImplOf(world).state) {}

  absl::Status AddObjects();
  void FindOpenContacts();
  void SetActivities();
  void Finish();

 private:
  using Ids = std::pair<BodyId, BodyId>;

  template <typename Item>
  absl::Status AddEach(absl::string_view field, const std::vector<Item>& items, auto&& key) {
    return TakeEach(field, items, key, [&](const Item& item) { return Add(item); });
  }

  absl::Status Add(const std::pair<ShapeId, std::shared_ptr<const Shape>>& shape);
  absl::Status Add(GroupDef def);
  absl::Status Add(const BodyRecord& record);
  absl::Status Add(const CharacterRecord& record);
  absl::Status Add(const VehicleRecord& record);
  absl::Status Add(const ConstraintRecord& record);
  absl::Status AddIgnoredPair(const Ids& ids);
  absl::Status AddContactPair(const Ids& ids);
  absl::Status AddSensorOverlap(const Ids& ids);

  const WorldRecord& record_;
  World& world_;
  State& state_;
};

absl::Status Rebuilder::Add(const std::pair<ShapeId, std::shared_ptr<const Shape>>& shape) {
  if (const auto known = state_.shapes->find(shape.first); known != state_.shapes->end()) {
    if (known->second->content_hash() == shape.second->content_hash()) return absl::OkStatus();
    return world_.UpdateShape(shape.first, shape.second);
  }
  TAUT_ASSIGN_OR_RETURN(id, Request(shape.first, record_.next_ids.shape, state_.next_shape_id));
  return world_.CreateShape(id, shape.second).status();
}

absl::Status Rebuilder::Add(GroupDef def) {
  if (state_.group_slots.Find(def.id) != kNone) return world_.UpdateGroup(def);
  TAUT_ASSIGN_OR_RETURN(id, Request(def.id, record_.next_ids.group, state_.next_group_id));
  def.id = id;
  return world_.CreateGroup(def).status();
}

absl::Status Rebuilder::Add(const BodyRecord& record) {
  const BodyDef& now = record.def;
  TAUT_ASSIGN_OR_RETURN(id, Request(now.id, record_.next_ids.body, state_.next_body_id));
  TAUT_RETURN_IF_ERROR(world_.CreateBody({id, now.properties}).status());
  TAUT_RETURN_IF_ERROR(CheckState(record));
  const uint32_t slot = state_.body_slots.Find(now.id);
  BodyMotion& motion = state_.motions.Edit(slot);
  motion.center = now.position + Rotate(now.rotation, state_.bodies[slot].local_center);
  motion.rotation = now.rotation;
  motion.linear_velocity = now.linear_velocity;
  motion.angular_velocity = now.angular_velocity;
  motion.force = record.force.value_or(Vec3{});
  motion.torque = record.torque.value_or(Vec3{});
  BodyDetails& details = state_.details.Edit(slot);
  details.announced = record.announced;
  if (record.target) {
    motion.target = record.target->reached ? TargetPhase::kReached : TargetPhase::kPending;
    details.target_position = record.target->pose.position;
    details.target_rotation = record.target->pose.rotation;
  }
  return absl::OkStatus();
}

absl::Status Rebuilder::Add(const CharacterRecord& record) {
  const CharacterState& now = record.state;
  const uint32_t slot = state_.character_slots.Find(now.id);
  if (slot == kNone) return UnknownId("id", "character", now.id);
  Character& character = state_.characters.Edit(slot);
  TAUT_RETURN_IF_ERROR(CheckLength("input.velocity", record.input.velocity, limits::kMaxSpeed));
  TAUT_RETURN_IF_ERROR(
      CheckRange("input.jump_speed", record.input.jump_speed, 0, limits::kMaxSpeed));
  TAUT_RETURN_IF_ERROR(Require(!now.crouched || character.crouching != nullptr, "state.crouched",
                               "needs a crouch_shape"));
  TAUT_RETURN_IF_ERROR(Require(now.footing != Footing::kAirborne ||
                                   now == CharacterState{.id = now.id, .crouched = now.crouched},
                               "state.ground", "must be absent while it is airborne"));
  TAUT_RETURN_IF_ERROR(CheckLength("state.ground_normal", now.ground_normal, 2));
  TAUT_RETURN_IF_ERROR(
      CheckComponents("state.ground_velocity", now.ground_velocity, kMaxStoredSpeed));
  character.input = record.input;
  character.state = now;
  // The best guesses, for want of caches.
  character.support = now.ground_normal;
  character.carried = now.ground_velocity;
  character.last_velocity = state_.motions[character.body].linear_velocity;
  state_.bodies.Edit(character.body).geometry = &character.capsule();
  RehashCharacter(state_, slot);
  return absl::OkStatus();
}

absl::Status Rebuilder::Add(const VehicleRecord& record) {
  const uint32_t slot = state_.vehicle_slots.Find(record.state.id);
  if (slot == kNone) return UnknownId("id", "vehicle", record.state.id);
  Vehicle& vehicle = state_.vehicles.Edit(slot);
  TAUT_RETURN_IF_ERROR(Within("input", CheckVehicleInput(record.input, *vehicle.model)));
  TAUT_RETURN_IF_ERROR(Within("state", CheckVehicleState(record.state, *vehicle.model)));
  vehicle.input = record.input;
  vehicle.state = record.state;
  RehashVehicle(state_, slot);
  return absl::OkStatus();
}

absl::Status Rebuilder::Add(const ConstraintRecord& record) {
  ConstraintDef def = record.def;
  TAUT_ASSIGN_OR_RETURN(id,
                        Request(def.id, record_.next_ids.constraint, state_.next_constraint_id));
  def.id = id;
  for (const Frame& frame : {record.frames.a, record.frames.b}) {
    TAUT_RETURN_IF_ERROR(CheckComponents("frames.position", frame.position, kFinite / 2));
    TAUT_RETURN_IF_ERROR(CheckUnit("frames.rotation", frame.rotation));
  }
  TAUT_RETURN_IF_ERROR(Require(!record.broken || !def.enabled, "broken", "must be disabled too"));
  TAUT_RETURN_IF_ERROR(Require(!record.mending || def.enabled, "mending", "must be enabled too"));
  TAUT_ASSIGN_OR_RETURN(slot, AddPlacedJoint(state_, def, record.frames));
  Joint& joint = state_.joints.Edit(slot);
  joint.broken = record.broken;
  joint.flags.mending = record.mending;
  RehashJointDefinition(state_, slot);
  return absl::OkStatus();
}

absl::Status Rebuilder::AddIgnoredPair(const Ids& ids) {
  return world_.SetPairIgnored(ids.first, ids.second, true);
}

absl::Status Rebuilder::AddContactPair(const Ids& ids) {
  TAUT_ASSIGN_OR_RETURN(ends, FindTwoBodies(state_, ids.first, ids.second));
  const bool mirrored =
      ids.first > ids.second &&
      std::ranges::binary_search(record_.contact_pairs, Ids(ids.second, ids.first));
  TAUT_RETURN_IF_ERROR(Require(!mirrored, "body_b", "already touches body_a"));
  state_.contact_pairs.Add({ends.a, ends.b, ids.first});
  return absl::OkStatus();
}

absl::Status Rebuilder::AddSensorOverlap(const Ids& ids) {
  TAUT_ASSIGN_OR_RETURN(ends, FindTwoBodies(state_, ids.first, ids.second));
  state_.sensor_overlaps.Add({ends.a, ends.b});
  return absl::OkStatus();
}

absl::Status Rebuilder::AddObjects() {
  const WorldRecord& r = record_;
  TAUT_RETURN_IF_ERROR(Require(r.tick <= kMaxTick, "tick", "is too great"));
  for (const uint32_t next :
       {r.next_ids.shape, r.next_ids.body, r.next_ids.constraint, r.next_ids.group}) {
    TAUT_RETURN_IF_ERROR(
        Require(next == 0 || next >= kFirstAssignedId, "next_ids", "must be 0, or from 2^31"));
  }
  const auto by_def = [](const auto& item) { return item.def.id; };
  const auto add_pairs = [&](const char* field, const WorldRecord::Pairs& pairs, auto add) {
    return TakeEach(field, pairs, std::identity{},
                    [&](const Ids& ids) { return (this->*add)(ids); });
  };
  TAUT_RETURN_IF_ERROR(AddEach("shapes", r.shapes, [](const auto& item) { return item.first; }));
  TAUT_RETURN_IF_ERROR(AddEach("groups", r.groups, &GroupDef::id));
  const size_t characters = state_.characters.count() + r.characters.size();
  TAUT_RETURN_IF_ERROR(AddEach("bodies", r.bodies, by_def));
  TAUT_RETURN_IF_ERROR(Require(characters == state_.characters.count(), "characters",
                               "must have one item for each body that is a character"));
  TAUT_RETURN_IF_ERROR(
      AddEach("characters", r.characters, [](const auto& item) { return item.state.id; }));
  const auto is_vehicle = [](const BodyRecord& body) {
    return body.def.properties.vehicle != nullptr;
  };
  TAUT_RETURN_IF_ERROR(
      Require(std::ssize(r.vehicles) == std::ranges::count_if(r.bodies, is_vehicle), "vehicles",
              "must have one item for each body that is a vehicle"));
  TAUT_RETURN_IF_ERROR(
      AddEach("vehicles", r.vehicles, [](const auto& item) { return item.state.id; }));
  TAUT_RETURN_IF_ERROR(AddEach("constraints", r.constraints, by_def));
  TAUT_RETURN_IF_ERROR(add_pairs("ignored_pairs", r.ignored_pairs, &Rebuilder::AddIgnoredPair));
  TAUT_RETURN_IF_ERROR(add_pairs("touches", r.contact_pairs, &Rebuilder::AddContactPair));
  TAUT_RETURN_IF_ERROR(add_pairs("stays", r.sensor_overlaps, &Rebuilder::AddSensorOverlap));
  state_.tick = r.tick;
  state_.next_shape_id = r.next_ids.shape;
  state_.next_body_id = r.next_ids.body;
  state_.next_constraint_id = r.next_ids.constraint;
  state_.next_group_id = r.next_ids.group;
  state_.events_due.Clear();
  return absl::OkStatus();
}

// No tick looks for the contacts of sleeping bodies, so without these it would report their end.
void Rebuilder::FindOpenContacts() {
  std::vector<AwakePair> pairs;
  for (uint32_t contact_pair = 0; contact_pair < state_.contact_pairs.slots(); ++contact_pair) {
    uint32_t a = state_.contact_pairs[contact_pair].a, b = state_.contact_pairs[contact_pair].b;
    if (!CanPair(state_.bodies[a], state_.bodies[b])) std::swap(a, b);
    const bool at_rest = !state_.bodies[a].awake() && !state_.bodies[b].awake();
    if (!at_rest || !CanPair(state_.bodies[a], state_.bodies[b]) || !MayCollide(state_, a, b))
      continue;
    // Any bounds that overlap will do: the first tick finds the real ones.
    state_.proxies.Edit(a).bounds = state_.proxies.Edit(b).bounds = {Vec3{}, Vec3{}};
    pairs.push_back({.slot = state_.pairs.Add({a, b}), .a = a, .b = b});
  }
  ContactUpdater().Update(state_, pairs);
  // Bodies that do not touch may be far apart, and a pair's bounds must overlap.
  for (uint32_t slot = 0; slot < state_.pairs.slots(); ++slot) {
    if (state_.pairs[slot].a != kNone && state_.pairs[slot].manifold == kNone)
      RemovePair(state_, slot);
  }
  for (uint32_t slot = 0; slot < state_.manifolds.slots(); ++slot) {
    Manifold& manifold = state_.manifolds.Edit(slot);
    state_.hash_sum += ReplaceHash(manifold.hash, HashManifold(manifold));
  }
}

// Undoes the waking that comes with making joints and contacts.
void Rebuilder::SetActivities() {
  for (const BodyRecord& record : record_.bodies) {
    const uint32_t slot = state_.body_slots.Find(record.def.id);
    state_.bodies.Edit(slot).activity = record.activity;
    RehashBody(state_, slot);
  }
}

// Disturbing a body whose pairs and joints are all listed changes nothing. Disturbing every awake
// body therefore stands in for the saved world's set, and makes sure that all they touch wakes.
void Rebuilder::Finish() {
  const std::vector<uint32_t> disturbed(state_.disturbed.members().begin(),
                                        state_.disturbed.members().end());
  state_.disturbed.Clear();
  for (const BodyRecord& record : record_.bodies) {
    if (record.activity != Activity::kAwake) continue;
    const uint32_t slot = state_.body_slots.Find(record.def.id);
    state_.bodies.Edit(slot).listed = true;
    state_.awake_bodies.PushBack({record.def.id, slot});
    state_.disturbed.Insert(slot);
  }
  // A fragment that does not fit its world may have woken a body that was there before.
  for (const uint32_t slot : disturbed) {
    if (state_.bodies[slot].id != 0 && state_.bodies[slot].awake()) state_.disturbed.Insert(slot);
  }
  WorldAccess::ImplOf(world_).reporter.Report(state_, /*after_tick=*/false, nullptr);
}

// Each body is new, and those that sleep are as if created asleep.
void StartAfresh(Rebuilder& rebuilder, State& state) {
  rebuilder.FindOpenContacts();
  rebuilder.SetActivities();
  state.fresh_sleepers = 1;
  for (uint32_t slot = 0; slot < state.joints.slots(); ++slot) {
    if (state.joints[slot].flags.mending) PaceMending(state, slot);
  }
}

}  // namespace

absl::Status InstallObjects(const WorldRecord& record, const Caches* caches, World& world) {
  State& state = WorldAccess::ImplOf(world).state;
  Rebuilder rebuilder(record, world);
  TAUT_RETURN_IF_ERROR(rebuilder.AddObjects());
  rebuilder.SetActivities();
  if (caches != nullptr) {
    TAUT_RETURN_IF_ERROR(InstallCaches(*caches, record, state));
  } else {
    StartAfresh(rebuilder, state);
  }
  rebuilder.Finish();
  return absl::OkStatus();
}

absl::StatusOr<World> Rebuild(const WorldRecord& record, std::optional<absl::string_view> caches) {
  const StandardFloatEnvironment environment;
  absl::StatusOr<World> world = World::Create(record.settings);
  if (!world.ok()) {
    return Within("settings", world.status());
  }
  ReserveObjects(*world, record.bodies.size(), record.constraints.size());
  const absl::StatusOr<Caches> parsed = caches ? ParseCaches(*caches) : Caches{};
  TAUT_RETURN_IF_ERROR(parsed.status());
  TAUT_RETURN_IF_ERROR(InstallObjects(record, caches ? &*parsed : nullptr, *world));
  return world;
}

}  // namespace taut
