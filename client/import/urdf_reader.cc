// Makes a body of each link and those fixed to it, and a constraint of each other joint.
#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "Eigen/Eigenvalues"
#include "Eigen/Geometry"
#include "absl/strings/str_join.h"
#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "client/import/mimic_joints.h"
#include "client/import/placing.h"
#include "client/import/readers.h"
#include "client/import/self_collision.h"
#include "client/import/urdf_meshes.h"
#include "client/import/urdf_parse.h"
#include "server/scene_file/decode_text.h"
#include "taut/limits.h"

namespace taut::importer {
namespace {

using Eigen::Matrix3d;

constexpr double kFullTurn = 2 * std::numbers::pi;
constexpr uint32_t kHullsOfLink = 8;

Point PointOf(const urdf::Vector3& v) { return {v.x, v.y, v.z}; }

Transform TransformOf(const urdf::Pose& pose) {
  const urdf::Rotation& q = pose.rotation;
  return {Eigen::Quaterniond(q.w, q.x, q.y, q.z).toRotationMatrix(), PointOf(pose.position)};
}

// An XML character reference can spell what is not UTF-8.
std::string TextOf(const std::string& name) { return scene_file::DecodeText(name).value_or(""); }

bool HasPosition(const urdf::Joint& joint) {
  return joint.type == urdf::Joint::REVOLUTE || joint.type == urdf::Joint::CONTINUOUS ||
         joint.type == urdf::Joint::PRISMATIC;
}

bool HasBounds(const urdf::Joint& joint) {
  return (joint.type == urdf::Joint::REVOLUTE || joint.type == urdf::Joint::PRISMATIC) &&
         joint.limits != nullptr;
}

// The moments of a point mass about the origin.
Matrix3d SpreadOf(double mass, const Point& at) {
  return mass * (at.squaredNorm() * Matrix3d::Identity() - at * at.transpose());
}

// Sums of a body's links, about its own origin.
struct MassSum {
  double mass = 0;
  Point moment = Point::Zero();
  Matrix3d inertia = Matrix3d::Zero();

  void Add(const urdf::Inertial& part, const Transform& link) {
    const Transform at = link * TransformOf(part.origin);
    const Matrix3d tensor{{part.ixx, part.ixy, part.ixz},
                          {part.ixy, part.iyy, part.iyz},
                          {part.ixz, part.iyz, part.izz}};
    mass += part.mass;
    moment += part.mass * at.translation;
    inertia += at.linear * tensor * at.linear.transpose() + SpreadOf(part.mass, at.translation);
  }
};

void SetMass(const MassSum& sum, RigidBody& body, Notes& notes) {
  body.properties.set_mass(std::max(sum.mass, 2.0 * limits::kMinMass));
  body.center_of_mass = sum.moment / sum.mass;
  const Matrix3d inertia = sum.inertia - SpreadOf(sum.mass, *body.center_of_mass);
  Eigen::SelfAdjointEigenSolver<Matrix3d> solver;
  solver.computeDirect(inertia, Eigen::EigenvaluesOnly);
  const double least = solver.eigenvalues()[0], most = solver.eigenvalues()[2];
  const double nothing = std::max(1e-12 * sum.mass, 1e-14);
  if (least > std::max(1e-6 * most, nothing)) {
    body.inertia = inertia;
  } else if (most <= nothing && !body.colliders.empty()) {
    notes.Add("link ", Quoted(body.name), " has no inertia, and takes that of its shape");
  } else {
    // At least that of a radius of a centimetre.
    body.inertia = inertia + (std::max(1e-3 * most, 1e-4 * body.properties.mass()) - least) *
                                 Matrix3d::Identity();
    notes.Add("link ", Quoted(body.name),
              " has a moment of inertia that is not positive, which is raised");
  }
}

// position = factor * that of the leader + offset
struct Mimicry {
  const urdf::Joint* leader = nullptr;
  double factor = 1, offset = 0;
};

class UrdfReader {
 public:
  UrdfReader(const Robot& robot, const std::string& path, const Options& options, Model& model)
      : robot_(robot),
        options_(options),
        model_(model),
        meshes_(path, options.package_path, model) {}

  absl::Status Read() {
    for (const urdf::Joint* joint : robot_.joints)
      TAUT_RETURN_IF_ERROR(At(CheckJoint(*joint), "joint ", Quoted(joint->name)));
    PlaceLinks();
    std::vector<MassSum> sums(model_.bodies.size());
    for (const urdf::Link* link : robot_.links)
      TAUT_RETURN_IF_ERROR(At(AddLink(*link, sums), "link ", Quoted(link->name)));
    SetMasses(sums);
    std::map<size_t, std::vector<GearedJoint>> families;  // by the leader's place
    std::map<const urdf::Joint*, size_t> places;
    for (const urdf::Joint* joint : robot_.joints) {
      if (joint->type == urdf::Joint::FIXED || joint->type == urdf::Joint::FLOATING) continue;
      places[joint] = model_.joints.size();
      AddJoint(*joint);
    }
    for (const urdf::Joint* joint : robot_.joints) {
      const Mimicry& mimicry = mimicries_[joint];
      if (mimicry.leader == joint || mimicry.factor == 0) continue;
      const size_t leader = places[mimicry.leader];
      families.try_emplace(leader, 1, GearedJoint{leader})
          .first->second.push_back({places[joint], mimicry.factor});
    }
    if (!model_.joints.empty()) model_.max_hulls = kHullsOfLink;
    IgnoreTouchingLinks(options_.scale, model_);
    for (const auto& [leader, family] : families) TieMimicJoints(family, options_.scale, model_);
    return absl::OkStatus();
  }

 private:
  struct Place {
    Transform pose;
    int body = kNoBody;
  };

  absl::Status CheckJoint(const urdf::Joint& joint) {
    if ((HasPosition(joint) || joint.type == urdf::Joint::PLANAR) &&
        !std::isnormal(PointOf(joint.axis).squaredNorm())) {
      return Invalid("its axis has no direction");
    }
    if (HasBounds(joint) && joint.limits->lower > joint.limits->upper)
      return Invalid("its lower limit is above its upper one");
    Mimicry& mimicry = mimicries_[&joint] = {&joint};
    for (size_t steps = 0; HasPosition(joint) && mimicry.leader->mimic != nullptr; ++steps) {
      const urdf::JointMimic& mimic = *mimicry.leader->mimic;
      const urdf::Joint* next = robot_.tree->getJoint(mimic.joint_name).get();
      if (steps == robot_.joints.size()) return Invalid("it mimics joints that mimic each other");
      if (next == nullptr) {
        model_.notes.Add("joint ", Quoted(mimicry.leader->name), " mimics ",
                         Quoted(mimic.joint_name), ", which the robot lacks, and is left free");
        break;
      }
      mimicry = {next, HasPosition(*next) ? mimicry.factor * mimic.multiplier : 0,
                 mimicry.offset + mimicry.factor * mimic.offset};
      if (!HasPosition(*next)) break;
    }
    return absl::OkStatus();
  }

  // As near 0 as the limits allow, so that nothing jumps at the first tick.
  double StartOf(const urdf::Joint& joint) {
    const auto& [leader, factor, offset] = mimicries_[&joint];
    return offset + (HasBounds(*leader)
                         ? factor * std::clamp(0.0, leader->limits->lower, leader->limits->upper)
                         : 0);
  }

  void PlaceLinks() {
    for (const urdf::Link* link : robot_.links) {
      if (link->parent_joint != nullptr && link->parent_joint->type == urdf::Joint::FIXED) continue;
      places_[link->name].body = model_.bodies.size();
      RigidBody& body = model_.bodies.emplace_back(RigidBody{.name = TextOf(link->name)});
      const bool is_fixed =
          link->parent_joint == nullptr && (!options_.dynamic || link->name == "world");
      body.properties.set_motion(is_fixed ? v1::MOTION_STATIC : v1::MOTION_DYNAMIC);
      if (is_fixed && link->name != "world")
        model_.notes.Add("the root link ", Quoted(body.name), " is static; --dynamic frees it");
    }
    for (std::vector pending = {robot_.tree->getRoot().get()}; !pending.empty();) {
      const urdf::Link& parent = *pending.back();
      pending.pop_back();
      for (const auto& joint : parent.child_joints) {
        Transform motion;
        const Point axis = PointOf(joint->axis).normalized();
        if (joint->type == urdf::Joint::PRISMATIC) {
          motion.translation = StartOf(*joint) * axis;
        } else if (HasPosition(*joint)) {
          motion.linear = Eigen::AngleAxisd(StartOf(*joint), axis).matrix();
        }
        Place& child = places_[joint->child_link_name];
        child.pose = OriginOf(*joint) * motion;
        if (child.body == kNoBody) {
          child.body = places_[parent.name].body;
        } else {
          model_.bodies[child.body].pose = child.pose;
        }
        pending.push_back(robot_.tree->getLink(joint->child_link_name).get());
      }
    }
  }

  Transform OriginOf(const urdf::Joint& joint) {
    return places_[joint.parent_link_name].pose *
           TransformOf(joint.parent_to_joint_origin_transform);
  }

  absl::StatusOr<Collider> ColliderOf(const urdf::Geometry& geometry) {
    if (geometry.type == urdf::Geometry::BOX) {
      return Collider{.kind = Collider::kBox,
                      .half_extents = PointOf(static_cast<const urdf::Box&>(geometry).dim) / 2};
    }
    if (geometry.type == urdf::Geometry::SPHERE) {
      const double radius = static_cast<const urdf::Sphere&>(geometry).radius;
      return Collider{.kind = Collider::kSphere, .top_radius = radius, .bottom_radius = radius};
    }
    if (geometry.type == urdf::Geometry::CYLINDER) {  // along Z
      const auto& cylinder = static_cast<const urdf::Cylinder&>(geometry);
      return Collider{.kind = Collider::kCylinder,
                      .top_radius = cylinder.radius,
                      .bottom_radius = cylinder.radius,
                      .half_height = cylinder.length / 2,
                      .transform = {TurnUpright(UpAxis::kZ).transpose()}};
    }
    const auto& mesh = static_cast<const urdf::Mesh&>(geometry);
    const absl::StatusOr<uint32_t> surface = meshes_.SurfaceOf(mesh.filename);
    TAUT_RETURN_IF_ERROR(surface.status());
    return Collider{.surface = *surface, .transform = {Matrix3d(PointOf(mesh.scale).asDiagonal())}};
  }

  absl::Status AddLink(const urdf::Link& link, std::vector<MassSum>& sums) {
    const Place& place = places_[link.name];
    RigidBody& body = model_.bodies[place.body];
    if (link.inertial != nullptr && link.inertial->mass < 0) return Invalid("its mass is negative");
    if (link.inertial != nullptr && link.inertial->mass > 0)
      sums[place.body].Add(*link.inertial, InverseOfPose(body.pose) * place.pose);
    if (link.parent_joint != nullptr && link.parent_joint->type == urdf::Joint::FIXED)
      fixed_[place.body].push_back(Quoted(TextOf(link.name)));
    for (const auto& collision : link.collision_array) {
      if (++colliders_ > kMaxLinkColliders)
        return OverLimit("a robot may have at most ", kMaxLinkColliders, " colliders");
      absl::StatusOr<Collider> collider = ColliderOf(*collision->geometry);
      TAUT_RETURN_IF_ERROR(collider.status());
      collider->transform = place.pose * TransformOf(collision->origin) * collider->transform;
      body.colliders.push_back(*collider);
    }
    return absl::OkStatus();
  }

  void SetMasses(const std::vector<MassSum>& sums) {
    double total = 0;
    for (const MassSum& sum : sums) total += sum.mass;
    const double slight = std::max(total > 0 ? 0.01 * total / sums.size() : 0.01, 1e-5);
    for (size_t i = 0; i < sums.size(); ++i) {
      RigidBody& body = model_.bodies[i];
      if (fixed_.contains(i))
        model_.notes.Add("the body ", Quoted(body.name),
                         " includes the links fixed to it: ", absl::StrJoin(fixed_[i], ", "));
      if (!body.IsDynamic()) continue;
      if (sums[i].mass > 0) {
        SetMass(sums[i], body, model_.notes);
      } else if (!body.colliders.empty()) {
        model_.notes.Add("link ", Quoted(body.name),
                         " has no mass, and takes that of its shape at 1,000 kg/m^3");
      } else {  // a mere frame between two joints
        body.properties.set_mass(slight);
        body.properties.set_gravity_scale(0);
        body.inertia = 0.01 * slight * Matrix3d::Identity();
        model_.notes.Add("link ", Quoted(body.name), " has no mass or shape, and gets ", slight,
                         " kg without weight");
      }
    }
  }

  template <typename Kind>
  void FillJoint(const urdf::Joint& joint, double unit, Kind& kind) {
    const bool is_still = mimicries_[&joint].factor == 0;
    if (HasBounds(joint) || is_still) {
      double lower = is_still ? StartOf(joint) : joint.limits->lower,
             upper = is_still ? lower : joint.limits->upper;
      // Files often give a follower the limits of its leader, whatever the multiplier.
      if (StartOf(joint) < lower || StartOf(joint) > upper) {
        model_.notes.Add("joint ", Quoted(joint.name),
                         " has limits that its mimic contradicts, which are left out");
      } else if (joint.type != urdf::Joint::PRISMATIC && upper - lower >= kFullTurn) {
        if (upper - lower > kFullTurn + 0.01)
          model_.notes.Add("joint ", Quoted(joint.name),
                           " has limits over a turn apart, which are left out");
      } else {
        if (lower == upper && !is_still)
          model_.notes.Add("joint ", Quoted(joint.name), " has equal limits, and so is locked");
        if (joint.type != urdf::Joint::PRISMATIC && std::max(-lower, upper) > kFullTurn) {
          const double turns = kFullTurn * std::round((lower + upper) / 2 / kFullTurn);
          lower -= turns;
          upper -= turns;
        }
        kind.mutable_limit()->set_min(unit * lower < -limits::kMaxLength ? -HUGE_VAL
                                                                         : unit * lower);
        kind.mutable_limit()->set_max(unit * upper > limits::kMaxLength ? HUGE_VAL : unit * upper);
      }
    }
    if (joint.dynamics == nullptr) return;
    kind.set_friction(joint.dynamics->friction);
    if (joint.dynamics->damping < 1e-8) return;
    kind.mutable_servo()->set_max_force(HUGE_VAL);  // a spring of no stiffness is a damper
    kind.mutable_servo()->mutable_feel()->mutable_elasticity()->set_damping(
        joint.dynamics->damping);
  }

  void AddJoint(const urdf::Joint& joint) {
    const Point axis = PointOf(joint.axis).normalized(), across = axis.unitOrthogonal();
    Transform frame;
    frame.linear << axis, across, axis.cross(across);
    const Place& child = places_[joint.child_link_name];
    RigidJoint& out = model_.joints.emplace_back(
        RigidJoint{TextOf(joint.name), places_[joint.parent_link_name].body, child.body,
                   OriginOf(joint) * frame, child.pose * frame});
    const double unit = joint.type == urdf::Joint::PRISMATIC ? options_.scale : 1;
    if (joint.limits != nullptr) {
      out.max_force = joint.limits->effort;
      out.max_speed = unit * joint.limits->velocity;
    }
    if (joint.type == urdf::Joint::PRISMATIC) {
      FillJoint(joint, unit, *out.properties.mutable_prismatic());
    } else if (HasPosition(joint)) {
      FillJoint(joint, unit, *out.properties.mutable_hinge());
    } else {  // planar, with the axis as its normal
      v1::SixAxis& six = *out.properties.mutable_six_axis();
      for (v1::Axis* locked : {six.mutable_along_x(), six.mutable_about_y(), six.mutable_about_z()})
        locked->mutable_limit();
    }
  }

  const Robot& robot_;
  const Options& options_;
  Model& model_;
  UrdfMeshes meshes_;
  std::map<const urdf::Joint*, Mimicry> mimicries_;
  std::map<std::string, Place> places_;            // by link
  std::map<int, std::vector<std::string>> fixed_;  // by body
  size_t colliders_ = 0;
};

}  // namespace

absl::StatusOr<Model> ReadUrdf(const std::string& text, const std::string& path,
                               const Options& options) {
  Model model = {.up_axis = UpAxis::kZ};
  const absl::StatusOr<Robot> robot = ParseUrdf(text, model.notes);
  TAUT_RETURN_IF_ERROR(robot.status());
  TAUT_RETURN_IF_ERROR(UrdfReader(*robot, path, options, model).Read());
  return model;
}

}  // namespace taut::importer
