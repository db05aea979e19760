// Creating, changing, deleting and reading bodies, and the pairs of them that ignore each other.
#include <algorithm>

#include "solver/characters/definition.h"
#include "solver/events/manifold_reading.h"
#include "solver/events/pair_events.h"
#include "solver/events/sleep_events.h"
#include "solver/joints/joint_edits.h"
#include "solver/state/object_hash.h"
#include "solver/vehicles/definition.h"
#include "solver/world/body_checks.h"
#include "solver/world/body_definition.h"
#include "solver/world/ids.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

absl::Status CheckAsleep(const State& state, const BodyDef& def) {
  if (!def.asleep) return absl::OkStatus();
  if (def.linear_velocity != Vec3{} || def.angular_velocity != Vec3{}) {
    return FieldError("asleep", "a body that starts asleep must have no velocity");
  }
  if (def.properties.motion != Motion::kDynamic) return absl::OkStatus();
  if (def.properties.allow_sleep && state.settings.allow_sleep) return absl::OkStatus();
  return FieldError("asleep", "allow_sleep is off, for the body or for the world");
}

uint32_t AddBody(State& state, BodyId id) {
  const uint32_t slot = state.bodies.Add({.id = id, .fresh = true});
  state.motions.Resize(state.bodies.slots());
  state.proxies.Resize(state.bodies.slots());
  state.details.Resize(state.bodies.slots());
  state.body_groups.Resize(state.bodies.slots());
  state.rig_levels.Resize(state.bodies.slots());
  state.proxies.Edit(slot) = {};
  state.details.Edit(slot) = {};
  state.body_slots.Set(id, slot);
  state.displaced.Insert(slot);
  state.unreported.Insert(slot);
  return slot;
}

void RemoveIgnoredPair(State& state, uint32_t slot) {
  state.hash_sum -= HashIgnoredPair(state, state.ignored_pairs[slot]);
  state.ignored_pairs.Remove(slot);
}

}  // namespace

absl::StatusOr<BodyId> World::CreateBody(const BodyDef& def) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(definition, DefineBody(state, def.properties));
  TAUT_RETURN_IF_ERROR(CheckPose(state, def.position, def.rotation));
  TAUT_RETURN_IF_ERROR(
      CheckVelocity(def.properties.motion, def.linear_velocity, def.angular_velocity));
  TAUT_RETURN_IF_ERROR(CheckAsleep(state, def));
  TAUT_RETURN_IF_ERROR(CheckRoom("id", "bodies", state.body_slots.size(), limits::kMaxBodies));
  TAUT_ASSIGN_OR_RETURN(
      id, ClaimId("body", def.id, state.body_slots.Find(def.id) != kNone, state.next_body_id));

  const uint32_t slot = AddBody(state, id);
  InstallDefinition(state, slot, definition);
  const Quat rotation = UnitRotation(def.rotation);
  state.motions.Edit(slot) = {
      .center = def.position + Rotate(rotation, state.bodies[slot].local_center),
      .rotation = rotation,
      .linear_velocity = def.linear_velocity,
      .angular_velocity = def.angular_velocity};
  if (def.asleep) {
    state.details.Edit(slot).earlier_sleepers = state.fresh_sleepers++;
    RehashBody(state, slot);
  } else {
    ConcludeEdit(state, slot);
  }
  StartSleepEvents(state, slot);
  return id;
}

absl::Status World::UpdateBody(BodyId id, const BodyProperties& properties) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindBody(state, "id", id));
  TAUT_ASSIGN_OR_RETURN(definition, DefineBody(state, properties));
  RedefineBody(state, slot, definition);
  StartSleepEvents(state, slot);
  return absl::OkStatus();
}

absl::Status World::DeleteBody(BodyId id) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindBody(state, "id", id));
  DisturbSurroundings(state, slot);
  RemoveJointsOf(state, slot, /*keep_if_other_is_dynamic=*/false);
  EndPairEvents(state, slot);
  RemovePairsOf(state, slot);
  state.ignored_pairs.ForEach(slot,
                              [&](uint32_t pair, uint32_t) { RemoveIgnoredPair(state, pair); });
  RemoveProxy(state, slot);
  UninstallDefinition(state, slot);
  RemoveCharacter(state, id);
  InstallVehicle(state, slot, nullptr);
  state.details.Edit(slot).derived_shape = nullptr;
  SetRigLevel(state, slot, {});
  state.hash_sum -= state.motions[slot].hash;
  state.awake_lists_stale |= state.bodies[slot].listed;
  state.bodies.Remove(slot);
  state.body_slots.Erase(id);
  state.removed_bodies.PushBack(id);
  return absl::OkStatus();
}

absl::StatusOr<BodyInfo> World::GetBody(BodyId id) const {
  const StandardFloatEnvironment environment;
  const State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindBody(state, "id", id));
  return BodyInfo{state.details[slot].properties, StateOf(state, slot), state.details[slot].mass};
}

std::vector<BodyId> World::BodyIds() const { return impl_->state.body_slots.SortedIds(); }

std::vector<BodyState> World::BodyStates() const {
  const StandardFloatEnvironment environment;
  const State& state = impl_->state;
  std::vector<BodyState> states;
  states.reserve(state.body_slots.size());
  for (const BodyId id : BodyIds()) states.push_back(StateOf(state, state.body_slots.Find(id)));
  return states;
}

absl::StatusOr<std::vector<Contact>> World::GetContacts(BodyId id) const {
  const StandardFloatEnvironment environment;
  TAUT_ASSIGN_OR_RETURN(slot, FindBody(impl_->state, "id", id));
  return ContactsOf(impl_->state, slot);
}

absl::Status World::SetPairIgnored(BodyId body_a, BodyId body_b, bool ignored) {
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(a, FindBody(state, "body_a", body_a));
  TAUT_ASSIGN_OR_RETURN(b, FindBody(state, "body_b", body_b));
  if (a == b) return FieldError("body_b", "must differ from body_a");
  const uint32_t slot = state.ignored_pairs.Find(a, b);
  if (ignored == (slot != kNone)) return absl::OkStatus();
  if (ignored) {
    TAUT_RETURN_IF_ERROR(CheckRoom("body_b", "ignored pairs", state.ignored_pairs.count(),
                                   limits::kMaxIgnoredPairs));
    state.ignored_pairs.Add({a, b});
    state.hash_sum += HashIgnoredPair(state, {a, b});
  } else {
    RemoveIgnoredPair(state, slot);
  }
  if (state.bodies[a].solid() && state.bodies[b].solid()) {
    RelationChanged(state, a, b);
  } else {
    state.events_due.Insert(state.bodies[a].solid() ? a : b);
  }
  return absl::OkStatus();
}

std::vector<std::pair<BodyId, BodyId>> World::IgnoredPairs() const {
  const State& state = impl_->state;
  std::vector<std::pair<BodyId, BodyId>> pairs;
  for (uint32_t slot = 0; slot < state.ignored_pairs.slots(); ++slot) {
    const auto [a, b] = state.ignored_pairs[slot];
    if (a != kNone) pairs.emplace_back(std::minmax(state.bodies[a].id, state.bodies[b].id));
  }
  std::ranges::sort(pairs);
  return pairs;
}

}  // namespace taut
