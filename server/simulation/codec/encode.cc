#include "server/simulation/codec/encode.h"

#include <string>

#include "server/simulation/codec/constraint_codec.h"
#include "server/simulation/codec/encode_values.h"
#include "server/simulation/errors.h"

namespace taut::simulation {
namespace {

v1::AxisLocks Encode(const AxisLocks& locks) {
  v1::AxisLocks result;
  result.set_linear_x(locks.linear_x);
  result.set_linear_y(locks.linear_y);
  result.set_linear_z(locks.linear_z);
  result.set_angular_x(locks.angular_x);
  result.set_angular_y(locks.angular_y);
  result.set_angular_z(locks.angular_z);
  return result;
}

v1::CharacterProperties Encode(const CharacterProperties& character) {
  v1::CharacterProperties result;
  result.set_crouch_shape(character.crouch_shape);
  result.set_max_slope(ShortestDouble(character.max_slope));
  result.set_step_height(ShortestDouble(character.step_height));
  result.set_snap_distance(ShortestDouble(character.snap_distance));
  result.set_acceleration(ShortestDouble(character.acceleration));
  result.set_air_acceleration(ShortestDouble(character.air_acceleration));
  result.set_knockback_drag(ShortestDouble(character.knockback_drag));
  result.set_max_push_force(ShortestDouble(character.max_push_force));
  return result;
}

v1::Presence Encode(Presence presence) {
  if (presence == Presence::kSensor) return v1::PRESENCE_SENSOR;
  return presence == Presence::kQueryOnly ? v1::PRESENCE_QUERY_ONLY : v1::PRESENCE_SOLID;
}

v1::Motion Encode(Motion motion) {
  switch (motion) {
    case Motion::kDynamic:
      return v1::MOTION_DYNAMIC;
    case Motion::kKinematic:
      return v1::MOTION_KINEMATIC;
    case Motion::kStatic:
      return v1::MOTION_STATIC;
  }
  return v1::MOTION_UNSPECIFIED;
}

v1::Solver Encode(GroupSolver solver) {
  return solver == GroupSolver::kDirect ? v1::SOLVER_DIRECT : v1::SOLVER_ITERATIVE;
}

v1::Projection Encode(Projection projection) {
  switch (projection) {
    case Projection::kNone:
      return v1::PROJECTION_NONE;
    case Projection::kPlain:
      return v1::PROJECTION_PLAIN;
    case Projection::kShock:
      return v1::PROJECTION_SHOCK;
  }
  return v1::PROJECTION_UNSPECIFIED;
}

v1::Fallback Encode(Fallback fallback) {
  switch (fallback) {
    case Fallback::kNone:
      return v1::FALLBACK_NONE;
    case Fallback::kTooLarge:
      return v1::FALLBACK_TOO_LARGE;
    case Fallback::kNoSolution:
      return v1::FALLBACK_NO_SOLUTION;
  }
  return v1::FALLBACK_UNSPECIFIED;
}

v1::EventKind Encode(EventKind kind) {
  switch (kind) {
    case EventKind::kConstraintRemoved:
      return v1::EVENT_KIND_CONSTRAINT_REMOVED;
    case EventKind::kBodyOutOfBounds:
      return v1::EVENT_KIND_BODY_OUT_OF_BOUNDS;
    case EventKind::kBodyNotFinite:
      return v1::EVENT_KIND_BODY_NOT_FINITE;
    case EventKind::kBodyCrowded:
      return v1::EVENT_KIND_BODY_CROWDED;
    case EventKind::kConstraintBroken:
      return v1::EVENT_KIND_CONSTRAINT_BROKEN;
    case EventKind::kGroupFellBack:
      return v1::EVENT_KIND_GROUP_FELL_BACK;
    case EventKind::kContactBegan:
      return v1::EVENT_KIND_CONTACT_BEGAN;
    case EventKind::kContactEnded:
      return v1::EVENT_KIND_CONTACT_ENDED;
    case EventKind::kHit:
      return v1::EVENT_KIND_HIT;
    case EventKind::kSensorEntered:
      return v1::EVENT_KIND_SENSOR_ENTERED;
    case EventKind::kSensorExited:
      return v1::EVENT_KIND_SENSOR_EXITED;
    case EventKind::kBodySlept:
      return v1::EVENT_KIND_BODY_SLEPT;
    case EventKind::kBodyWoke:
      return v1::EVENT_KIND_BODY_WOKE;
  }
  return v1::EVENT_KIND_UNSPECIFIED;
}

}  // namespace

v1::Body Encode(BodyId id, const BodyProperties& properties) {
  v1::Body body;
  body.set_id(id);
  body.set_shape(properties.shape);
  body.set_motion(Encode(properties.motion));
  if (properties.mass) body.set_mass(ShortestDouble(*properties.mass));
  body.set_density(ShortestDouble(properties.density));
  if (properties.center_of_mass) Set(*properties.center_of_mass, body.mutable_center_of_mass());
  if (properties.inertia) Set(*properties.inertia, body.mutable_inertia());
  body.set_friction(ShortestDouble(properties.friction));
  body.set_restitution(ShortestDouble(properties.restitution));
  body.set_linear_damping(ShortestDouble(properties.linear_damping));
  body.set_angular_damping(ShortestDouble(properties.angular_damping));
  body.set_gravity_scale(ShortestDouble(properties.gravity_scale));
  body.set_layers(properties.layers);
  body.set_mask(properties.mask);
  body.set_no_collide_group(properties.no_collide_group);
  body.set_group(properties.group);
  body.set_allow_sleep(properties.allow_sleep);
  body.set_tag(properties.tag);
  body.set_material(properties.material);
  body.set_presence(Encode(properties.presence));
  body.set_continuous(properties.continuous);
  if (properties.locks != AxisLocks{}) *body.mutable_locks() = Encode(properties.locks);
  if (properties.character) *body.mutable_character() = Encode(*properties.character);
  body.set_report_contacts(properties.report_contacts);
  if (properties.report_hit_speed)
    body.set_report_hit_speed(ShortestDouble(*properties.report_hit_speed));
  body.set_report_sleep(properties.report_sleep);
  return body;
}

v1::BodyInfo Encode(const BodyInfo& info) {
  v1::BodyInfo result;
  const BodyState& state = info.state;
  v1::Body& body = *result.mutable_body() = Encode(state.id, info.properties);
  Set(state.position, body.mutable_position());
  Set(state.rotation, body.mutable_rotation());
  Set(state.linear_velocity, body.mutable_linear_velocity());
  Set(state.angular_velocity, body.mutable_angular_velocity());
  body.set_asleep(state.activity == Activity::kAsleep &&
                  info.properties.motion == Motion::kDynamic);
  result.set_activity(Encode(state.activity));

  v1::MassProperties& mass = *result.mutable_mass_properties();
  mass.set_mass(ShortestDouble(info.mass.mass));
  Set(info.mass.center_of_mass, mass.mutable_center_of_mass());
  Set(info.mass.inertia, mass.mutable_inertia());
  return result;
}

v1::CharacterState Encode(const CharacterState& state) {
  v1::CharacterState result;
  result.set_id(state.id);
  result.set_crouched(state.crouched);
  if (state.footing == Footing::kAirborne) {
    result.set_footing(v1::FOOTING_AIRBORNE);
    return result;
  }
  result.set_footing(state.footing == Footing::kGrounded ? v1::FOOTING_GROUNDED
                                                         : v1::FOOTING_SLIDING);
  result.set_ground(state.ground);
  result.set_ground_material(state.ground_material);
  Set(state.ground_normal, result.mutable_ground_normal());
  Set(state.ground_velocity, result.mutable_ground_velocity());
  return result;
}

v1::Constraint Encode(const ConstraintDef& def) { return WriteConstraint(def); }

v1::ConstraintState Encode(const ConstraintState& state) {
  v1::ConstraintState result;
  result.set_id(state.id);
  result.set_enabled(state.enabled);
  result.set_broken(state.broken);
  result.set_angle(ShortestDouble(state.angle));
  result.set_swing(ShortestDouble(state.swing));
  result.set_swing_y(ShortestDouble(state.swing_y));
  result.set_swing_z(ShortestDouble(state.swing_z));
  Set(state.offset, result.mutable_offset());
  result.set_distance(ShortestDouble(state.distance));
  result.set_linear_error(ShortestDouble(state.linear_error));
  result.set_angular_error(ShortestDouble(state.angular_error));
  Set(state.force, result.mutable_force());
  Set(state.torque, result.mutable_torque());
  return result;
}

v1::Group Encode(const GroupDef& def) {
  v1::Group group;
  group.set_id(def.id);
  group.set_name(def.name);
  group.set_multiplier(def.multiplier);
  group.set_solver(Encode(def.solver));
  group.set_direct_motors(def.direct_motors);
  group.set_projection(Encode(def.projection));
  group.set_tolerance(ShortestDouble(def.tolerance));
  group.set_work_budget(def.work_budget);
  group.set_report(def.report);
  return group;
}

v1::GroupState Encode(const GroupState& state) {
  v1::GroupState result;
  result.set_id(state.id);
  result.set_linear_error(ShortestDouble(state.linear_error));
  result.set_angular_error(ShortestDouble(state.angular_error));
  result.set_solver(Encode(state.solver));
  result.set_fallback(Encode(state.fallback));
  result.set_multiplier(state.multiplier);
  result.set_projected(state.projected);
  result.set_rows(state.rows);
  result.set_iterations(state.iterations);
  result.set_work(state.work);
  result.set_seconds(state.seconds);
  return result;
}

v1::WorldSettings Encode(const WorldSettings& settings) {
  v1::WorldSettings result;
  result.set_tick_rate(settings.tick_rate);
  Set(settings.gravity, result.mutable_gravity());
  result.set_substeps(settings.substeps);
  result.set_iterations(settings.iterations);
  result.set_tau(ShortestDouble(settings.tau));
  result.set_damping(ShortestDouble(settings.damping));
  result.set_allow_sleep(settings.allow_sleep);
  result.set_max_push_speed(ShortestDouble(settings.max_push_speed));
  result.set_restitution_threshold(ShortestDouble(settings.restitution_threshold));
  result.set_max_distance(settings.max_distance);
  result.set_expected_tick_rate(settings.expected_tick_rate);
  result.set_min_substeps(settings.min_substeps);
  result.set_max_substeps(settings.max_substeps);
  return result;
}

v1::Activity Encode(Activity activity) {
  switch (activity) {
    case Activity::kAwake:
      return v1::ACTIVITY_AWAKE;
    case Activity::kAsleep:
      return v1::ACTIVITY_ASLEEP;
    case Activity::kSetAside:
      return v1::ACTIVITY_SET_ASIDE;
  }
  return v1::ACTIVITY_UNSPECIFIED;
}

v1::Event Encode(const Event& event) {
  v1::Event result;
  result.set_kind(Encode(event.kind));
  result.set_id(event.id);
  result.set_tag(event.tag);
  result.set_tick(event.tick);
  if (event.kind == EventKind::kConstraintBroken) {
    Set(event.force, result.mutable_force());
    Set(event.torque, result.mutable_torque());
  }
  result.set_other_id(event.other_id);
  result.set_other_tag(event.other_tag);
  if (event.contact) {
    SetTouch(*event.contact, result.mutable_contact());
    result.mutable_contact()->set_speed(ShortestDouble(event.contact->speed));
    result.mutable_contact()->set_impulse(ShortestDouble(event.contact->impulse));
  }
  return result;
}

v1::Error Encode(const absl::Status& refusal) {
  v1::Error error;
  error.set_code(refusal.raw_code());
  error.set_message(static_cast<std::string>(refusal.message()));
  error.set_field(FieldOf(refusal));
  return error;
}

}  // namespace taut::simulation
