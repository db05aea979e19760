#include "client/import/gltf_physics.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "client/import/errors.h"
#include "client/import/gltf_colliders.h"
#include "client/import/gltf_joints.h"
#include "client/import/import_limits.h"
#include "client/import/placing.h"

namespace taut::importer {
namespace {

// A node's physics, whichever extension gives it. What it lacks is null.
struct NodePhysics {
  Dialect dialect = Dialect::kKhr;
  GltfJson motion, collider, trigger, joint;
};

NodePhysics PhysicsOf(const GltfJson& file, const GltfJson& node) {
  if (const GltfJson& khr = ExtensionOf(node, kKhrBodies); !khr.is_null()) {
    return {Dialect::kKhr, Member(khr, "motion"), Member(khr, "collider"), Member(khr, "trigger"),
            Member(khr, "joint")};
  }
  const GltfJson& body = ExtensionOf(node, kOmiBody);
  NodePhysics omi = {Dialect::kOmi, Member(body, "motion"), Member(body, "collider"),
                     Member(body, "trigger"), ExtensionOf(node, kOmiJoint)};
  // The rest are the forms from before Godot 4.3.
  if (TextIn(body, "type") == "trigger") {
    omi.trigger = GltfJson::object();
  } else if (body.contains("type")) {
    omi.motion = body;
  }
  if (const GltfJson& shape = ExtensionOf(node, kOmiShape); !shape.is_null()) omi.collider = shape;
  if (const GltfJson& old = ExtensionOf(node, kOmiCollider); old.contains("collider")) {
    const GltfJson& shape = ExtensionOf(file, kOmiCollider)["colliders"][IndexIn(old, "collider")];
    omi.dialect = Dialect::kOmiCollider;
    (ValueIn(shape, "isTrigger", false) ? omi.trigger : omi.collider) = old;
  }
  return omi;
}

Point VectorIn(const GltfJson& object, const char* name) {
  return Point(ValueIn<std::vector<double>>(object, name, {0, 0, 0}).data());
}

absl::StatusOr<v1::Motion> MotionOf(const GltfJson& motion, Dialect dialect) {
  if (dialect == Dialect::kKhr)
    return ValueIn(motion, "isKinematic", false) ? v1::MOTION_KINEMATIC : v1::MOTION_DYNAMIC;
  const std::string type = ValueIn<std::string>(motion, "type", "dynamic");
  if (type == "static") return v1::MOTION_STATIC;
  if (type == "kinematic" || type == "character") return v1::MOTION_KINEMATIC;
  if (type == "dynamic" || type == "rigid" || type == "vehicle") return v1::MOTION_DYNAMIC;
  return Invalid("its type must be static, kinematic or dynamic, not ", Quoted(type));
}

// A zero moment is infinite for KHR, and is to be derived for OMI.
absl::Status ReadInertia(const GltfJson& motion, Dialect dialect, RigidBody& body, Notes& notes) {
  if (const std::vector<double> tensor = NumbersIn(motion, "inertiaTensor"); !tensor.empty()) {
    if (std::min({tensor[0], tensor[4], tensor[8]}) > 0)
      body.inertia = Eigen::Matrix3d(tensor.data());
  }
  if (!motion.contains("inertiaDiagonal")) return absl::OkStatus();
  Point moments = VectorIn(motion, "inertiaDiagonal");
  const auto zeros = std::ranges::count(moments, 0.0);
  if (zeros == 3 && dialect == Dialect::kKhr) {
    v1::AxisLocks& locks = *body.properties.mutable_locks();
    locks.set_angular_x(true);
    locks.set_angular_y(true);
    locks.set_angular_z(true);
  }
  if (zeros == 3) return absl::OkStatus();
  if (zeros > 0 && dialect != Dialect::kKhr) {
    notes.Add(Quoted(body.name), ": its inertia has a zero, so all of it comes from its shape");
    return absl::OkStatus();
  }
  if (zeros > 0)
    notes.Add(Quoted(body.name), ": an infinite moment of inertia is 100,000 times the finite one");
  std::ranges::replace(moments, 0.0, 1e5 * moments.maxCoeff());
  const absl::StatusOr<Transform> axes = Compose({}, NumbersIn(motion, "inertiaOrientation"), {});
  TAUT_RETURN_IF_ERROR(At(axes.status(), "inertiaOrientation"));
  body.inertia = axes->linear * moments.asDiagonal() * axes->linear.transpose();
  return absl::OkStatus();
}

absl::Status ReadMotion(const GltfJson& motion, Dialect dialect, const Transform& world,
                        RigidBody& body, Notes& notes) {
  const absl::StatusOr<v1::Motion> kind = MotionOf(motion, dialect);
  TAUT_RETURN_IF_ERROR(kind.status());
  v1::Body& properties = body.properties;
  properties.set_motion(*kind);
  if (*kind == v1::MOTION_STATIC) return absl::OkStatus();
  const bool is_khr = dialect == Dialect::kKhr;
  body.linear_velocity = VectorIn(motion, "linearVelocity");
  body.angular_velocity = VectorIn(motion, "angularVelocity");
  if (!is_khr) {  // Godot's are along the world's axes
    body.linear_velocity = body.pose.linear.transpose() * body.linear_velocity;
    body.angular_velocity = body.pose.linear.transpose() * body.angular_velocity;
  }
  if (*kind == v1::MOTION_KINEMATIC) return absl::OkStatus();

  if (motion.contains("gravityFactor")) properties.set_gravity_scale(motion["gravityFactor"]);
  if (motion.contains("mass") || !is_khr) properties.set_mass(ValueIn(motion, "mass", 1.0));
  if (is_khr && properties.has_mass() && properties.mass() == 0) {  // which stands for infinity
    properties.clear_mass();
    properties.mutable_locks()->set_linear_x(true);
    properties.mutable_locks()->set_linear_y(true);
    properties.mutable_locks()->set_linear_z(true);
    if (!body.linear_velocity.isZero(0))
      notes.Add(Quoted(body.name), ": its mass is infinite, and its linear velocity is left out");
  }
  if (motion.contains("centerOfMass") || !is_khr) {
    body.center_of_mass =
        body.pose.linear.transpose() * (world.linear * VectorIn(motion, "centerOfMass"));
  }
  return ReadInertia(motion, dialect, body, notes);
}

class PhysicsReader {
 public:
  PhysicsReader(const GltfJson& file, double scale, GltfMeshes& meshes, Model& model)
      : file_(file),
        scale_(scale),
        model_(model),
        colliders_(file, meshes, model),
        places_(Member(file, "nodes").size()) {}

  // Parents come before their children.
  absl::Status Visit(const PlacedNode& node) {
    Place& place = places_[node.index];
    if (node.parent != kNoParent) place = places_[node.parent];
    place.node = &node;
    const GltfJson& source = file_["nodes"][node.index];
    const NodePhysics physics = PhysicsOf(file_, source);
    if (!physics.motion.is_null()) {
      place.owner = place.holder = AddBody(node);
      place.area = kNoBody;
      TAUT_RETURN_IF_ERROR(At(ReadMotion(physics.motion, physics.dialect, node.transform,
                                         model_.bodies.back(), model_.notes),
                              "motion"));
    }
    if (!physics.collider.is_null())
      TAUT_RETURN_IF_ERROR(At(AddCollider(physics, source, place), "collider"));
    if (!physics.trigger.is_null()) TAUT_RETURN_IF_ERROR(At(AddTrigger(physics, place), "trigger"));
    if (!physics.joint.is_null()) joints_.push_back(node.index);
    if (physics.collider.is_null() && physics.trigger.is_null() && source.contains("mesh"))
      ++shown_;
    if (!ExtensionOf(source, kOmiGravity).is_null())
      model_.notes.Add(Quoted(NameOfNode(file_, node.index)), ": its field of gravity is left out");
    if (!ExtensionOf(source, kInstancing).is_null() && !physics.collider.is_null()) {
      model_.notes.Add(Quoted(NameOfNode(file_, node.index)),
                       ": its instances are left out, and it collides once");
    }
    if (count_ <= kMaxColliders && model_.bodies.size() <= kMaxColliders) return absl::OkStatus();
    return OverLimit("a file may have at most ", kMaxColliders, " bodies, and as many colliders");
  }

  absl::Status Finish() {
    if (const GltfJson& gravity = ExtensionOf(file_, kOmiGravity); gravity.contains("gravity")) {
      const Point down =
          gravity.contains("direction") ? VectorIn(gravity, "direction") : Point(0, -1, 0);
      model_.gravity = gravity["gravity"].get<double>() * down;
    }
    if (shown_ > 0 && !model_.bodies.empty()) {
      model_.notes.Add("meshes on nodes without a collider are only for show, and left out: ",
                       shown_, "; --plain takes every mesh");
    }
    for (const int node : joints_)
      TAUT_RETURN_IF_ERROR(At(AddJoint(node), "nodes[", node, "]: joint"));
    return absl::OkStatus();
  }

 private:
  struct Place {
    const PlacedNode* node = nullptr;  // if it is in the scene
    int owner = kNoBody;               // the nearest with a motion
    int holder = kNoBody;              // the same, or else the nearest static collider
    int area = kNoBody;                // the nearest trigger that takes all shapes below it
  };

  int AddBody(const PlacedNode& node) {
    model_.bodies.push_back(
        {.name = NameOfNode(file_, node.index), .pose = PoseIn(node.transform)});
    model_.bodies.back().properties.set_motion(v1::MOTION_STATIC);
    return model_.bodies.size() - 1;
  }

  void Give(int body, Collider collider, const Place& place) {
    collider.transform = place.node->transform;
    model_.bodies[body].colliders.push_back(collider);
    ++count_;
  }

  absl::Status AddCollider(const NodePhysics& physics, const GltfJson& source, Place& place) {
    const absl::StatusOr<std::optional<Collider>> collider =
        colliders_.Read(physics.collider, physics.dialect);
    TAUT_RETURN_IF_ERROR(collider.status());
    if (!collider->has_value()) {
      if (!source.contains("children"))
        model_.notes.Add(Quoted(NameOfNode(file_, place.node->index)),
                         ": its collider has no shape");
      return absl::OkStatus();
    }
    // In the older forms, only its ancestor says that a shape is a trigger's.
    const bool is_old = ExtensionOf(source, kOmiBody).is_null() && physics.dialect != Dialect::kKhr;
    if (is_old && place.area != kNoBody) {
      Give(place.area, **collider, place);
    } else {
      if (place.owner == kNoBody) place.holder = AddBody(*place.node);
      Give(place.holder, **collider, place);
    }
    return absl::OkStatus();
  }

  absl::Status AddTrigger(const NodePhysics& physics, Place& place) {
    // A member of a compound has its compound's filter, unless it has its own.
    const auto member = compounds_.find(place.node->index);
    GltfJson use = physics.trigger;
    if (member != compounds_.end() && member->second.dialect == physics.dialect &&
        member->second.filter >= 0) {
      use.emplace("collisionFilter", member->second.filter);
    }
    const absl::StatusOr<std::optional<Collider>> collider = colliders_.Read(use, physics.dialect);
    TAUT_RETURN_IF_ERROR(collider.status());
    int body = member != compounds_.end() ? member->second.body
               : collider->has_value()    ? place.area
                                          : kNoBody;
    if (body == kNoBody) {
      body = AddBody(*place.node);
      RigidBody& sensor = model_.bodies.back();
      sensor.properties.set_presence(v1::PRESENCE_SENSOR);
      if (place.owner != kNoBody &&
          model_.bodies[place.owner].properties.motion() != v1::MOTION_STATIC) {
        sensor.properties.set_motion(v1::MOTION_KINEMATIC);
        sensor.carrier = place.owner;
      }
    }
    if (collider->has_value()) Give(body, **collider, place);
    for (const int node : Member(use, "nodes"))
      compounds_[node] = {body, physics.dialect, IndexIn(use, "collisionFilter")};
    if (!collider->has_value() && Member(use, "nodes").empty()) place.area = body;
    return absl::OkStatus();
  }

  absl::Status AddJoint(int node) {
    const NodePhysics physics = PhysicsOf(file_, file_["nodes"][node]);
    const int other = IndexIn(physics.joint, "connectedNode"),
              index = IndexIn(physics.joint, "joint");
    const std::string name = NameOfNode(file_, node);
    const auto leave_out = [&](const char* reason) {
      model_.notes.Add("joint ", Quoted(name), " is left out: ", reason);
      return absl::OkStatus();
    };
    if (other < 0 || index < 0) return leave_out("it has no `connectedNode` or no `joint`");
    const Place &a = places_[node], &b = places_[other];
    if (b.node == nullptr) return leave_out("its other node is not in the scene");
    const auto is_dynamic = [&](int body) {
      return body != kNoBody && model_.bodies[body].IsDynamic();
    };
    if (!is_dynamic(a.holder) && !is_dynamic(b.holder))
      return leave_out("neither of its bodies is dynamic");
    if (a.holder == b.holder) return leave_out("both its nodes are on one body");
    RigidJoint joint = {name, a.holder, b.holder, PoseIn(a.node->transform),
                        PoseIn(b.node->transform)};
    joint.properties.set_collide_connected(ValueIn(physics.joint, "enableCollision", false));
    const GltfJson& lists =
        ExtensionOf(file_, physics.dialect == Dialect::kKhr ? kKhrBodies : kOmiJoint);
    return At(AddGltfJoint(lists["physicsJoints"][index], joint, physics.dialect, scale_, model_),
              "physicsJoints[", index, "]");
  }

  struct Membership {
    int body;
    Dialect dialect;
    int filter;
  };

  const GltfJson& file_;
  double scale_;
  Model& model_;
  GltfColliders colliders_;
  std::vector<Place> places_;
  std::map<int, Membership> compounds_;  // by node
  std::vector<int> joints_;
  size_t count_ = 0, shown_ = 0;
};

}  // namespace

absl::Status ReadGltfPhysics(const GltfJson& file, const std::vector<PlacedNode>& nodes,
                             double scale, GltfMeshes& meshes, Model& model) {
  PhysicsReader reader(file, scale, meshes, model);
  for (const PlacedNode& node : nodes)
    TAUT_RETURN_IF_ERROR(At(reader.Visit(node), "nodes[", node.index, "]"));
  return reader.Finish();
}

}  // namespace taut::importer
