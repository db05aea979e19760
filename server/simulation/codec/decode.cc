#include "server/simulation/codec/decode.h"

#include "absl/strings/str_cat.h"
#include "server/simulation/codec/constraint_codec.h"
#include "server/simulation/codec/numbers.h"
#include "server/simulation/errors.h"
#include "taut/presets.h"

namespace taut::simulation {
namespace {

Motion DecodeMotion(v1::Motion motion) {
  if (motion == v1::MOTION_STATIC) return Motion::kStatic;
  return motion == v1::MOTION_KINEMATIC ? Motion::kKinematic : Motion::kDynamic;
}

Presence DecodePresence(v1::Presence presence) {
  if (presence == v1::PRESENCE_SENSOR) return Presence::kSensor;
  return presence == v1::PRESENCE_QUERY_ONLY ? Presence::kQueryOnly : Presence::kSolid;
}

AxisLocks DecodeLocks(const v1::AxisLocks& locks) {
  return {locks.linear_x(),  locks.linear_y(),  locks.linear_z(),
          locks.angular_x(), locks.angular_y(), locks.angular_z()};
}

Preset DecodePreset(v1::Preset preset) {
  if (preset == v1::PRESET_FAST) return Preset::kFast;
  if (preset == v1::PRESET_FIRM) return Preset::kFirm;
  return preset == v1::PRESET_RIGID ? Preset::kRigid : Preset::kBalanced;
}

Skeleton DecodeSkeleton(const v1::Skeleton& skeleton) {
  return {skeleton.root(), skeleton.group()};
}

}  // namespace

float Decoder::Number(absl::string_view field, double value, absl::string_view component) {
  const char* problem = FloatConversionError(value);
  if (problem == nullptr) return static_cast<float>(value);
  status_.Update(FieldError(absl::StrCat(field, component), absl::StrCat(value, " ", problem)));
  return 0;
}

Vec3 Decoder::Vector(absl::string_view field, const v1::Vec3& vector) {
  return {Number(field, vector.x(), ".x"), Number(field, vector.y(), ".y"),
          Number(field, vector.z(), ".z")};
}

Quat Decoder::Rotation(const v1::Quat& rotation) {
  return {Number("rotation.x", rotation.x()), Number("rotation.y", rotation.y()),
          Number("rotation.z", rotation.z()), Number("rotation.w", rotation.w())};
}

Symmetric3 Decoder::Inertia(const v1::Inertia& inertia) {
  return {Number("inertia.xx", inertia.xx()), Number("inertia.yy", inertia.yy()),
          Number("inertia.zz", inertia.zz()), Number("inertia.xy", inertia.xy()),
          Number("inertia.xz", inertia.xz()), Number("inertia.yz", inertia.yz())};
}

CharacterProperties Decoder::Character(const v1::CharacterProperties& character) {
  CharacterProperties result{.crouch_shape = character.crouch_shape()};
  if (character.has_max_slope()) result.max_slope = Number("max_slope", character.max_slope());
  if (character.has_step_height())
    result.step_height = Number("step_height", character.step_height());
  if (character.has_snap_distance()) {
    result.snap_distance = Number("snap_distance", character.snap_distance());
  }
  if (character.has_acceleration()) {
    result.acceleration = Number("acceleration", character.acceleration());
  }
  if (character.has_air_acceleration()) {
    result.air_acceleration = Number("air_acceleration", character.air_acceleration());
  }
  if (character.has_knockback_drag()) {
    result.knockback_drag = Number("knockback_drag", character.knockback_drag());
  }
  if (character.has_max_push_force()) {
    result.max_push_force = Number("max_push_force", character.max_push_force());
  }
  return result;
}

BodyProperties Decoder::Properties(const v1::Body& body) {
  BodyProperties result;
  result.shape = body.shape();
  result.motion = DecodeMotion(body.motion());
  if (body.has_mass()) result.mass = Number("mass", body.mass());
  if (body.has_density()) result.density = Number("density", body.density());
  if (body.has_center_of_mass()) {
    result.center_of_mass = Vector("center_of_mass", body.center_of_mass());
  }
  if (body.has_inertia()) result.inertia = Inertia(body.inertia());
  if (body.has_friction()) result.friction = Number("friction", body.friction());
  result.restitution = Number("restitution", body.restitution());
  result.linear_damping = Number("linear_damping", body.linear_damping());
  result.angular_damping = Number("angular_damping", body.angular_damping());
  if (body.has_gravity_scale()) {
    result.gravity_scale = Number("gravity_scale", body.gravity_scale());
  }
  if (body.has_layers()) result.layers = body.layers();
  if (body.has_mask()) result.mask = body.mask();
  result.no_collide_group = body.no_collide_group();
  result.group = body.group();
  if (body.has_allow_sleep()) result.allow_sleep = body.allow_sleep();
  result.tag = body.tag();
  result.material = body.material();
  result.presence = DecodePresence(body.presence());
  result.continuous = body.continuous();
  result.locks = DecodeLocks(body.locks());
  if (body.has_character()) {
    result.character = Part("character", [&] { return Character(body.character()); });
  }
  result.report_contacts = body.report_contacts();
  if (body.has_report_hit_speed()) {
    result.report_hit_speed = Number("report_hit_speed", body.report_hit_speed());
  }
  result.report_sleep = body.report_sleep();
  return result;
}

BodyDef Decoder::Decode(const v1::Body& body) {
  return {.id = body.id(),
          .properties = Properties(body),
          .position = simulation::Decode(body.position()),
          .rotation = RotationOf(body),
          .linear_velocity = Vector("linear_velocity", body.linear_velocity()),
          .angular_velocity = Vector("angular_velocity", body.angular_velocity()),
          .asleep = body.asleep()};
}

ConstraintDef Decoder::Decode(const v1::Constraint& constraint) {
  ConstraintDef def;
  status_.Update(ReadConstraint(constraint, def));
  return def;
}

GroupDef Decoder::Decode(const v1::Group& group) {
  GroupDef def{.id = group.id(), .name = group.name()};
  if (group.has_multiplier()) def.multiplier = group.multiplier();
  if (group.solver() == v1::SOLVER_DIRECT) def.solver = GroupSolver::kDirect;
  if (group.has_direct_motors()) def.direct_motors = group.direct_motors();
  def.projection = simulation::Decode(group.projection(), def.projection);
  def.tolerance = Number("tolerance", group.tolerance());
  def.work_budget = group.work_budget();
  def.report = group.report();
  return def;
}

WorldSettings Decoder::Decode(const v1::WorldSettings& settings) {
  WorldSettings result = WithPreset(DecodePreset(settings.preset()));
  if (settings.has_tick_rate()) result.tick_rate = settings.tick_rate();
  if (settings.has_gravity()) result.gravity = Vector("gravity", settings.gravity());
  if (settings.has_substeps()) result.substeps = settings.substeps();
  if (settings.has_iterations()) result.iterations = settings.iterations();
  if (settings.has_tau()) result.tau = Number("tau", settings.tau());
  if (settings.has_damping()) result.damping = Number("damping", settings.damping());
  if (settings.has_allow_sleep()) result.allow_sleep = settings.allow_sleep();
  if (settings.has_max_push_speed()) {
    result.max_push_speed = Number("max_push_speed", settings.max_push_speed());
  }
  if (settings.has_restitution_threshold()) {
    result.restitution_threshold =
        Number("restitution_threshold", settings.restitution_threshold());
  }
  if (settings.has_max_distance()) result.max_distance = settings.max_distance();
  result.expected_tick_rate = settings.expected_tick_rate();
  if (settings.has_min_substeps()) result.min_substeps = settings.min_substeps();
  if (settings.has_max_substeps()) result.max_substeps = settings.max_substeps();
  return result;
}

Load Decoder::Decode(const v1::ApplyForce& command) {
  Load load{Vector("force", command.force()), Vector("torque", command.torque())};
  if (command.has_point()) load.point = simulation::Decode(command.point());
  return load;
}

Load Decoder::Decode(const v1::ApplyImpulse& command) {
  Load load{Vector("impulse", command.impulse()),
            Vector("angular_impulse", command.angular_impulse())};
  if (command.has_point()) load.point = simulation::Decode(command.point());
  return load;
}

MassOptimization Decoder::Decode(const v1::OptimizeMass& command) {
  MassOptimization options{DecodeSkeleton(command.skeleton())};
  if (command.has_max_ratio()) options.max_ratio = Number("max_ratio", command.max_ratio());
  return options;
}

InertiaOptimization Decoder::Decode(const v1::OptimizeInertia& command) {
  InertiaOptimization options{DecodeSkeleton(command.skeleton())};
  if (command.has_max_ratio()) options.max_ratio = Number("max_ratio", command.max_ratio());
  if (command.has_passes()) options.passes = command.passes();
  return options;
}

RadialImpulse Decoder::Decode(const v1::RadialImpulse& command) {
  RadialImpulse blast{simulation::Decode(command.center()), Number("radius", command.radius()),
                      Number("impulse", command.impulse()), Number("speed", command.speed())};
  if (command.has_falloff()) blast.falloff = Number("falloff", command.falloff());
  if (command.has_mask()) blast.mask = command.mask();
  return blast;
}

CharacterInput Decoder::Decode(const v1::CharacterInput& command) {
  return {Vector("velocity", command.velocity()), Number("jump_speed", command.jump_speed()),
          command.crouch()};
}

SpawnDef Decoder::Decode(const v1::Spawn& command) {
  return {.prefab = command.prefab(),
          .id_base = command.id_base(),
          .position = simulation::Decode(command.position()),
          .rotation = RotationOf(command),
          .linear_velocity = Vector("linear_velocity", command.linear_velocity()),
          .angular_velocity = Vector("angular_velocity", command.angular_velocity()),
          .tag = command.has_tag() ? std::optional(command.tag()) : std::nullopt};
}

Position Decode(const v1::Vec3& point) { return {point.x(), point.y(), point.z()}; }

Projection Decode(v1::Projection projection, Projection if_unspecified) {
  if (projection == v1::PROJECTION_NONE) return Projection::kNone;
  if (projection == v1::PROJECTION_PLAIN) return Projection::kPlain;
  return projection == v1::PROJECTION_SHOCK ? Projection::kShock : if_unspecified;
}

}  // namespace taut::simulation
