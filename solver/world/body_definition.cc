#include "solver/world/body_definition.h"

#include <utility>

#include "solver/broad_phase/bounds.h"
#include "solver/broad_phase/filter.h"
#include "solver/characters/definition.h"
#include "solver/contacts/surfaces.h"
#include "solver/joints/joint_edits.h"
#include "solver/state/activity.h"
#include "solver/state/object_hash.h"
#include "solver/vehicles/definition.h"
#include "solver/world/ids.h"
#include "solver/world/rare_properties.h"
#include "taut/assert.h"
#include "taut/embed/hash.h"

namespace taut {
namespace {

absl::Status CheckMaterial(const BodyProperties& p) {
  if (p.motion > Motion::kStatic) return FieldError("motion", "is not a known kind");
  TAUT_RETURN_IF_ERROR(CheckRange("friction", p.friction, 0, limits::kMaxFriction));
  TAUT_RETURN_IF_ERROR(CheckRange("restitution", p.restitution, 0, 1));
  TAUT_RETURN_IF_ERROR(CheckRange("linear_damping", p.linear_damping, 0, limits::kMaxDamping));
  TAUT_RETURN_IF_ERROR(CheckRange("angular_damping", p.angular_damping, 0, limits::kMaxDamping));
  return CheckRange("gravity_scale", p.gravity_scale, -limits::kMaxGravityScale,
                    limits::kMaxGravityScale);
}

absl::Status CheckPresence(const BodyProperties& p, const Geometry* geometry) {
  if (p.presence > Presence::kQueryOnly) return FieldError("presence", "is not a known kind");
  if (p.presence == Presence::kQueryOnly && p.motion == Motion::kDynamic) {
    return FieldError("presence", "a query-only body must be static or kinematic");
  }
  if (geometry == nullptr || geometry->volume > 0) return absl::OkStatus();
  if (p.presence == Presence::kSensor) {
    return FieldError("presence", "a mesh or a height field has no inside, so cannot be a sensor");
  }
  if (p.motion != Motion::kDynamic) return absl::OkStatus();
  return FieldError("motion", "a mesh or a height field must be static or kinematic");
}

void SetRadii(Body& body) {
  if (body.geometry == nullptr) {
    // Sleep still needs a size to turn a spin into a speed.
    body.outer_radius = 1;
    body.turn_radius = 0;
    return;
  }
  body.outer_radius =
      body.geometry->outer_radius + Length(body.local_center - body.geometry->centroid);
  body.turn_radius = Max(body.outer_radius - body.geometry->rounding, 0);
}

void CountShapeUser(State& state, ShapeId shape, int change) {
  if (shape == 0) return;
  const uint32_t found = state.shape_users.Find(shape);
  TAUT_ASSERT(found != kNone || change > 0);
  const uint32_t users = (found == kNone ? 0 : found) + change;
  if (users == 0) return state.shape_users.Erase(shape);
  state.shape_users.Set(shape, users);
}

// Whether anything differs but the passive fields.
bool BehavesDifferently(const State& state, uint32_t slot, const BodyDefinition& definition) {
  const Body& body = state.bodies[slot];
  BodyProperties properties = definition.properties;
  const BodyProperties& old = state.details[slot].properties;
  ForEachField<BodyProperties>([&](const char*, auto member, const FieldTraits& traits) {
    if (traits.passive) properties.*member = old.*member;
  });
  if (const uint32_t character = state.character_slots.Find(body.id); character != kNone) {
    const Character& own = state.characters[character];
    if (definition.geometry != own.standing || definition.crouching != own.crouching) return true;
  } else if (definition.geometry != body.geometry) {
    return true;
  }
  return HashBodyDefinition(body.id, properties) != body.definition_hash;
}

void MoveCenter(State& state, uint32_t slot, const Vec3& local_shift) {
  BodyMotion& motion = state.motions.Edit(slot);
  const Vec3 shift = Rotate(motion.rotation, local_shift);
  motion.center = motion.center + shift;
  motion.linear_velocity += Cross(motion.angular_velocity, shift);
  ShiftJointAnchors(state, slot, -local_shift);
}

void ChangeMotionKind(State& state, uint32_t slot) {
  Body& body = state.bodies.Edit(slot);
  if (body.awake()) body.activity = Activity::kAsleep;  // ConcludeEdit decides afresh
  body.listed = false;
  BodyMotion& motion = state.motions.Edit(slot);
  motion.force = motion.torque = {};
  motion.target = TargetPhase::kNone;
  motion.still_seconds = 0;
  if (body.motion == Motion::kStatic) motion.linear_velocity = motion.angular_velocity = {};
  Proxy& proxy = state.proxies.Edit(slot);
  proxy.last = proxy.next = {};
  UnlistJointsOf(state, slot);
  if (!body.dynamic()) RemoveJointsOf(state, slot, /*keep_if_other_is_dynamic=*/true);
}

using ShapePointer = std::shared_ptr<const Shape>;

absl::StatusOr<ShapePointer> FindShape(const State& state, absl::string_view field, ShapeId id,
                                       const NewShape& new_shape) {
  if (id == 0) return nullptr;
  if (id == new_shape.id) return new_shape.shape;
  const auto shape = state.shapes->find(id);
  if (shape == state.shapes->end()) return UnknownId(field, "shape", id);
  return shape->second;
}

const Geometry* GeometryOf(const ShapePointer& shape) {
  return shape == nullptr ? nullptr : &shape->geometry();
}

// Null if the body has its shape as it is.
absl::StatusOr<ShapePointer> DeriveShape(const State& state, const BodyProperties& p,
                                         const ShapePointer& shape) {
  if (!IsDerived(p)) return nullptr;
  const char* field = p.patched_heights    ? "patched_heights"
                      : p.children.empty() ? "scale"
                                           : "children";
  if (shape == nullptr) return FieldError(field, "needs a shape");
  if (p.character) return FieldError(field, "must be left out for a character");
  return state.derived_shapes.Find(shape, p);
}

// Whether an equal derived shape is the same object depends on what the cache still held.
BodyDefinition WithOwnShape(const State& state, uint32_t slot, BodyDefinition definition) {
  const ShapePointer own = state.details[slot].derived_shape;
  const auto content = [](const Shape& shape, const BodyProperties& p) {
    return Hasher(shape.content_hash()).Add(p.patched_heights).value();
  };
  if (own && definition.derived_shape &&
      content(*own, state.details[slot].properties) ==
          content(*definition.derived_shape, definition.properties)) {
    definition.derived_shape = own;
    definition.geometry = &own->geometry();
  }
  return definition;
}

void InstallRareProperties(const BodyProperties& p, Body& body) {
  body.friction_combine = p.character ? kFrictionless : p.friction_combine;
  body.restitution_combine = p.restitution_combine;
  body.belt = p.surface_velocity != Vec3{};
  body.resists_rolling = p.rolling_resistance > 0;
  body.one_way = p.one_way != Vec3{};
  body.thrusts = body.dynamic() && (p.constant_force != Vec3{} || p.constant_torque != Vec3{});
  body.volume = p.volume.index() != 0;
  body.vehicle = p.vehicle != nullptr;
  body.brittle = p.fracture && p.fracture->impulse < kInfinity;
}

}  // namespace

absl::StatusOr<BodyDefinition> DefineBody(const State& state, const BodyProperties& properties,
                                          const NewShape& new_shape) {
  TAUT_ASSIGN_OR_RETURN(shape, FindShape(state, "shape", properties.shape, new_shape));
  TAUT_ASSIGN_OR_RETURN(crouch_shape, FindShape(state, "character.crouch_shape",
                                                CrouchShapeOf(properties), new_shape));
  TAUT_ASSIGN_OR_RETURN(derived, DeriveShape(state, properties, shape));
  const Geometry* geometry = GeometryOf(derived ? derived : shape);
  const Geometry* crouching = GeometryOf(crouch_shape);
  TAUT_RETURN_IF_ERROR(CheckRareProperties(properties, shape.get()));
  if (properties.character) TAUT_RETURN_IF_ERROR(CheckCharacter(properties, geometry, crouching));
  TAUT_RETURN_IF_ERROR(CheckMaterial(properties));
  TAUT_RETURN_IF_ERROR(CheckPresence(properties, geometry));
  if (properties.report_hit_speed) {
    TAUT_RETURN_IF_ERROR(
        CheckRange("report_hit_speed", *properties.report_hit_speed, 0, limits::kMaxSpeed));
  }
  TAUT_ASSIGN_OR_RETURN(mass, ComputeMass(properties, geometry));
  TAUT_ASSIGN_OR_RETURN(group, FindGroupOrNone(state, properties.group));
  BodyDefinition definition = {properties, geometry, mass, group, crouching, derived};
  if (!properties.vehicle) return definition;
  TAUT_ASSIGN_OR_RETURN(model, BuildVehicleModel(properties, geometry, mass.properties));
  definition.vehicle = model;
  return definition;
}

void InstallDefinition(State& state, uint32_t slot, const BodyDefinition& definition) {
  const BodyProperties& p = definition.properties;
  BodyDetails& details = state.details.Edit(slot);
  details.properties = p;
  details.mass = definition.mass.properties;
  details.derived_shape = definition.derived_shape;

  Body& body = state.bodies.Edit(slot);
  body.motion = p.motion;
  const bool dynamic = body.dynamic();
  AxisLocks locks = p.locks;
  if (p.character) locks.angular_x = locks.angular_y = locks.angular_z = true;
  body.locks = dynamic ? LockSetOf(locks) : LockSet{};
  body.inverse_moments = body.locks.angular_count() < 3 ? definition.mass.inverse_moments : Vec3{};
  body.inverse_mass = dynamic ? 1 / details.mass.mass : 0;
  body.principal_axes = definition.mass.principal_axes;
  body.linear_damping = dynamic ? p.linear_damping : 0;
  body.angular_damping = dynamic ? p.angular_damping : 0;
  body.gravity_scale = dynamic ? p.gravity_scale : 0;
  body.friction = p.character ? 0 : p.friction;
  body.restitution = p.restitution;
  body.local_center = details.mass.center_of_mass;
  body.geometry = definition.geometry;
  body.layers = p.layers;
  body.mask = p.mask;
  body.no_collide_group = p.no_collide_group;
  state.body_groups.Edit(slot) = definition.group;
  body.allow_sleep = p.allow_sleep;
  body.presence = p.presence;
  body.continuous = p.continuous;
  body.listens = p.report_contacts || p.report_hit_speed;
  body.reports_sleep = p.report_sleep;
  InstallRareProperties(p, body);
  body.definition_hash = HashBodyDefinition(body.id, p);
  SetRadii(body);
  ++state.groups.Edit(definition.group).members;
  CountShapeUser(state, p.shape, 1);
  CountShapeUser(state, CrouchShapeOf(p), 1);
  if (p.character) {
    InstallCharacter(state, slot, definition.crouching);
  } else {
    RemoveCharacter(state, body.id);
  }
  InstallVehicle(state, slot, definition.vehicle);
  state.feature_counts.Add(state.bodies[slot], 1);
}

void UninstallDefinition(State& state, uint32_t slot) {
  TAUT_ASSERT(state.groups[state.body_groups[slot]].members > 0);
  --state.groups.Edit(state.body_groups[slot]).members;
  CountShapeUser(state, state.details[slot].properties.shape, -1);
  CountShapeUser(state, CrouchShapeOf(state.details[slot].properties), -1);
  state.feature_counts.Add(state.bodies[slot], -1);
}

void RedefineBody(State& state, uint32_t slot, const BodyDefinition& definition) {
  const BodyDefinition canonical = WithOwnShape(state, slot, definition);
  const Body old = state.bodies[slot];
  const bool new_shape = canonical.properties.shape != state.details[slot].properties.shape ||
                         canonical.geometry != old.geometry;
  const bool different = BehavesDifferently(state, slot, canonical);
  if (different) DisturbSurroundings(state, slot);
  UninstallDefinition(state, slot);
  InstallDefinition(state, slot, canonical);
  state.events_due.Insert(slot);
  if (!different) {
    state.unreported.Insert(slot);
    return RehashBody(state, slot);
  }

  const Body& body = state.bodies[slot];
  if (body.local_center != old.local_center) {
    MoveCenter(state, slot, body.local_center - old.local_center);
  }
  if (body.motion != old.motion) ChangeMotionKind(state, slot);
  const bool remade = new_shape || body.motion != old.motion || body.one_way != old.one_way;
  state.pairs.ForEach(slot, [&](uint32_t pair, uint32_t other) {
    if (remade || !MayCollide(state, slot, other)) RemovePair(state, pair);
  });
  state.displaced.Insert(slot);
  ConcludeEdit(state, slot);
}

void DisturbSurroundings(State& state, uint32_t slot) {
  WakeNeighbors(state, slot);
  const Body& body = state.bodies[slot];
  if (body.dynamic()) state.proxies.Edit(slot).last.turn = kInfinity;
  if (state.fresh_sleepers == 0 || body.geometry == nullptr || !body.solid()) return;
  // Bodies created asleep have no pairs yet, so the next tick wakes those that were here.
  const BodyMotion& motion = state.motions[slot];
  const Aabb box = ToWorld(LocalBounds(body, motion), motion.center);
  if (state.vacated.size() < kMaxVacatedBoxes)
    return state.vacated.PushBack({box, state.fresh_sleepers});
  VacatedBox& last = state.vacated.Edit(kMaxVacatedBoxes - 1);
  last = {Union(last.box, box), state.fresh_sleepers};
}

void ConcludeEdit(State& state, uint32_t slot) {
  const Body& body = state.bodies[slot];
  if (body.locks.any()) {
    BodyMotion& held = state.motions.Edit(slot);
    held.linear_velocity = body.locks.FreeShift(held.linear_velocity);
    held.angular_velocity = body.locks.FreeTurn(held.angular_velocity);
  }
  const BodyMotion& motion = state.motions[slot];
  const bool driven = Moves(motion) || motion.target == TargetPhase::kPending;
  if (body.motion == Motion::kKinematic && body.activity == Activity::kAsleep && driven) {
    state.bodies.Edit(slot).activity = Activity::kAwake;
    state.disturbed.Insert(slot);
  }
  WakeBody(state, slot);
  RehashBody(state, slot);
  state.unreported.Insert(slot);
}

}  // namespace taut
