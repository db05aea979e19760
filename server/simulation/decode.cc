#include "server/simulation/decode.h"

#include "absl/strings/str_cat.h"
#include "server/simulation/constraint_codec.h"
#include "server/simulation/errors.h"
#include "server/simulation/numbers.h"
#include "taut/presets.h"

namespace taut::simulation {
namespace {

Motion DecodeMotion(v1::Motion motion) {
  if (motion == v1::MOTION_STATIC) return Motion::kStatic;
  return motion == v1::MOTION_KINEMATIC ? Motion::kKinematic : Motion::kDynamic;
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
  const char* problem = FloatProblem(value);
  if (problem == nullptr) return static_cast<float>(value);
  status_.Update(Refuse(absl::StrCat(field, component), absl::StrCat(value, " ", problem)));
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

std::vector<Vec3> Decoder::Points(absl::string_view field,
                                  const google::protobuf::RepeatedPtrField<v1::Vec3>& points) {
  std::vector<Vec3> result;
  result.reserve(points.size());
  for (int i = 0; i < points.size() && status_.ok(); ++i) {
    // The path is spelled out only on failure: a mesh has millions of points.
    const v1::Vec3& point = points[i];
    result.push_back({Number("x", point.x()), Number("y", point.y()), Number("z", point.z())});
    status_ = Within(field, i, status_);
  }
  return result;
}

ShapeDef Decoder::Decode(const v1::Shape& shape) {
  switch (shape.kind_case()) {
    case v1::Shape::kSphere:
      return SphereDef{Number("sphere.radius", shape.sphere().radius())};
    case v1::Shape::kBox:
      return BoxDef{Vector("box.half_extents", shape.box().half_extents())};
    case v1::Shape::kCapsule:
      return CapsuleDef{Number("capsule.radius", shape.capsule().radius()),
                        Number("capsule.half_height", shape.capsule().half_height())};
    case v1::Shape::kConvexHull:
      return ConvexHullDef{Points("convex_hull.points", shape.convex_hull().points())};
    case v1::Shape::kMesh:
      return MeshDef{Points("mesh.vertices", shape.mesh().vertices()),
                     {shape.mesh().indices().begin(), shape.mesh().indices().end()}};
    case v1::Shape::KIND_NOT_SET:
      break;
  }
  status_.Update(Refuse("kind", "needs one of sphere, box, capsule, convex_hull and mesh"));
  return {};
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

Position Decode(const v1::Vec3& point) { return {point.x(), point.y(), point.z()}; }

Projection Decode(v1::Projection projection, Projection if_unspecified) {
  if (projection == v1::PROJECTION_NONE) return Projection::kNone;
  if (projection == v1::PROJECTION_PLAIN) return Projection::kPlain;
  return projection == v1::PROJECTION_SHOCK ? Projection::kShock : if_unspecified;
}

}  // namespace taut::simulation
