#include "client/import/rigid_bodies.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "client/import/clean_mesh.h"
#include "client/import/convex_parts.h"
#include "client/import/encode.h"
#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "client/import/placing.h"
#include "taut/limits.h"
#include "taut/local_world.h"

namespace taut::importer {
namespace {

// Colliders that one of the scene's bodies can hold: it has one filter, and a mesh or convex parts.
struct BodyPiece {
  std::vector<const Collider*> colliders;
  bool is_mesh = false;
  uint32_t shape = 0, triangles = 0;
  Point origin = Point::Zero();  // of a mesh, in the body
  ConvexParts parts;
};

std::vector<BodyPiece> PiecesOf(const RigidBody& body) {
  const bool takes_mesh = !body.IsDynamic() && body.properties.presence() != v1::PRESENCE_SENSOR;
  const auto is_mesh = [&](const Collider& c) { return takes_mesh && c.kind == Collider::kMesh; };
  std::map<std::tuple<uint64_t, uint64_t, bool, std::optional<double>, double>, size_t> places;
  std::vector<BodyPiece> pieces;
  for (const Collider& c : body.colliders) {
    const auto [entry, is_new] =
        places.try_emplace({c.layers, c.mask, is_mesh(c), is_mesh(c) ? c.friction : std::nullopt,
                            is_mesh(c) ? c.restitution : 0},
                           pieces.size());
    // The further pieces of a kinematic body are dynamic, so that a weld can carry them.
    if (is_new) {
      pieces.push_back({.is_mesh = is_mesh(c) && (pieces.empty() ||
                                                  body.properties.motion() == v1::MOTION_STATIC)});
    }
    pieces[entry->second].colliders.push_back(&c);
  }
  return pieces;
}

// One part at the body's origin needs no compound.
v1::Shape ShapeOf(const v1::Compound& compound) {
  v1::Shape shape;
  const v1::CompoundChild& child = compound.children(0);
  if (compound.children_size() > 1 || child.has_position() || child.has_rotation() ||
      child.has_material()) {
    *shape.mutable_compound() = compound;
    return shape;
  }
  if (child.has_sphere()) *shape.mutable_sphere() = child.sphere();
  if (child.has_box()) *shape.mutable_box() = child.box();
  if (child.has_capsule()) *shape.mutable_capsule() = child.capsule();
  if (child.has_cylinder()) *shape.mutable_cylinder() = child.cylinder();
  if (child.has_convex_hull()) *shape.mutable_convex_hull() = child.convex_hull();
  if (child.has_tapered_capsule()) *shape.mutable_tapered_capsule() = child.tapered_capsule();
  if (child.has_tapered_cylinder()) *shape.mutable_tapered_cylinder() = child.tapered_cylinder();
  if (child.has_plane()) *shape.mutable_plane() = child.plane();
  return shape;
}

void EncodeSurface(const Collider& collider, v1::Body& out) {
  if (collider.friction) out.set_friction(*collider.friction);
  out.set_restitution(collider.restitution);
  out.set_friction_combine(collider.friction_combine);
  out.set_restitution_combine(collider.restitution_combine);
  if (collider.layers != 1) out.set_layers(collider.layers);
  if (collider.mask != UINT64_MAX) out.set_mask(collider.mask);
}

void EncodeInertia(const Eigen::Matrix3d& tensor, v1::Body& out) {
  v1::Inertia& inertia = *out.mutable_inertia();
  inertia.set_xx(tensor(0, 0));
  inertia.set_yy(tensor(1, 1));
  inertia.set_zz(tensor(2, 2));
  inertia.set_xy(tensor(0, 1));
  inertia.set_xz(tensor(0, 2));
  inertia.set_yz(tensor(1, 2));
}

// That of a ball a metre wide, for a body that has no shape to go by.
Eigen::Matrix3d NominalInertia(double mass) { return 0.1 * mass * Eigen::Matrix3d::Identity(); }

class RigidBodyBuilder {
 public:
  RigidBodyBuilder(Model& model, const Options& options, Level& level)
      : model_(model),
        level_(level),
        maker_(model),
        upright_(TurnUpright(model.up_axis)),
        scale_(options.scale),
        first_id_(options.first_id) {}

  absl::Status Build() {
    for (const RigidBody& body : model_.bodies)
      TAUT_RETURN_IF_ERROR(At(AddBody(body), "body ", Quoted(body.name)));
    for (const RigidJoint& joint : model_.joints) TAUT_RETURN_IF_ERROR(AddJoint(joint));
    for (const auto& [a, b] : model_.ignored_pairs) TAUT_RETURN_IF_ERROR(Ignore(a, b));
    for (const auto& [a, b] : ignored_) {
      v1::BodyPair& pair = *scene_.add_ignored_pairs();
      pair.set_body_a(IdOf(a));
      pair.set_body_b(IdOf(b));
    }
    if (model_.gravity)
      *scene_.mutable_settings()->mutable_gravity() = ToMessage(upright_ * *model_.gravity);
    TAUT_RETURN_IF_ERROR(Check());
    level_.scene.MergeFrom(scene_);
    return absl::OkStatus();
  }

 private:
  // Places in scene_.bodies(). The first takes the joints.
  struct Range {
    int begin = 0, end = 0;
  };

  uint32_t IdOf(int place) const { return place == kNoBody ? 0 : scene_.bodies(place).id(); }
  int FirstOf(int body) const { return body == kNoBody ? kNoBody : ranges_[body].begin; }
  Transform ToWorld(const Transform& pose) const {
    return {upright_ * pose.linear, scale_ * (upright_ * pose.translation)};
  }

  absl::StatusOr<uint32_t> Share(v1::Shape shape) {
    const size_t count = level_.scene.shapes_size() + scene_.shapes_size();
    std::string bytes = shape.SerializeAsString();
    const size_t size = bytes.size();
    const auto [entry, is_new] = shapes_.try_emplace(std::move(bytes), first_id_ + count);
    if (!is_new) return entry->second;
    shape_bytes_ += size;
    if (count == limits::kMaxShapes || shape_bytes_ > kMaxSceneBytes) {
      return OverLimit("a scene may have at most ", limits::kMaxShapes, " shapes, of ",
                       kMaxSceneBytes >> 20, " MiB");
    }
    shape.set_id(entry->second);
    *scene_.add_shapes() = std::move(shape);
    return entry->second;
  }

  absl::Status MakeMesh(const Transform& to_body, BodyPiece& piece) {
    std::vector<std::pair<ShapeKey, std::array<double, 3>>> key;
    for (const Collider* collider : piece.colliders) {
      const Transform local = to_body * collider->transform;
      const Point at = local.translation.unaryExpr(&Rounded);
      key.push_back({KeyOf(collider->surface, local.linear), {at.x(), at.y(), at.z()}});
    }
    const auto [entry, is_new] = meshes_.try_emplace(key);
    if (is_new) {
      Surface whole;
      for (const Collider* collider : piece.colliders) {
        triangles_ += model_.surfaces[collider->surface].triangles.size();
        if (triangles_ > kMaxTriangles)
          return OverLimit("the shapes would have over ", kMaxTriangles, " triangles");
        AppendSurface(model_.surfaces[collider->surface], to_body * collider->transform, whole);
      }
      for (Triangle& triangle : whole.triangles) triangle.material = kNoMaterial;
      const absl::StatusOr<CleanSurface> clean = Clean(whole);
      TAUT_RETURN_IF_ERROR(clean.status());
      level_.report.losses.degenerate_triangles += clean->degenerate_triangles;
      for (const CleanMesh& mesh : clean->meshes) {  // one at most
        v1::Shape shape;
        EncodeMesh(mesh, first_id_, *shape.mutable_mesh());
        const absl::StatusOr<uint32_t> id = Share(std::move(shape));
        TAUT_RETURN_IF_ERROR(id.status());
        entry->second = {*id, mesh.indices.size() / 3, clean->origin};
      }
    }
    if (std::get<0>(entry->second) != 0)
      std::tie(piece.shape, piece.triangles, piece.origin) = entry->second;
    return absl::OkStatus();
  }

  absl::Status MakeConvex(const RigidBody& body, const Transform& to_body, BodyPiece& piece) {
    const Collider& first = *piece.colliders[0];
    auto& children = *piece.parts.compound.mutable_children();
    for (const Collider* collider : piece.colliders) {
      const int before = children.size();
      TAUT_RETURN_IF_ERROR(maker_.Add(*collider, to_body * collider->transform, piece.parts));
      if (children.size() == before)
        model_.notes.Add(Quoted(body.name), ": a collider without volume is left out");
      if (collider->friction_combine != first.friction_combine ||
          collider->restitution_combine != first.restitution_combine) {
        model_.notes.Add(Quoted(body.name),
                         ": its colliders all have the first one's combine rules");
      }
      if (collider->friction == first.friction && collider->restitution == first.restitution)
        continue;
      for (int i = before; i < children.size(); ++i) {
        children[i].mutable_material()->set_friction(collider->friction.value_or(0.6));
        children[i].mutable_material()->set_restitution(collider->restitution);
      }
    }
    if (children.empty()) return absl::OkStatus();
    const absl::StatusOr<uint32_t> id = Share(ShapeOf(piece.parts.compound));
    if (id.ok()) piece.shape = *id;
    return id.status();
  }

  absl::Status AddBody(const RigidBody& body) {
    std::vector<BodyPiece> pieces = PiecesOf(body);
    if (pieces.size() > kMaxPiecesOfBody)
      return OverLimit("its colliders may have at most ", kMaxPiecesOfBody, " filters");
    const Transform to_body =
        Transform{scale_ * Eigen::Matrix3d::Identity()} * InverseOfPose(body.pose);
    double volume = 0;
    for (BodyPiece& piece : pieces) {
      for (const Collider* collider : piece.colliders) {
        const Transform local = to_body * collider->transform;
        if (!local.linear.allFinite() || !local.translation.allFinite())
          return Invalid("its transform is not finite");
      }
      TAUT_RETURN_IF_ERROR(piece.is_mesh ? MakeMesh(to_body, piece)
                                         : MakeConvex(body, to_body, piece));
      volume += piece.parts.volume;
    }
    std::erase_if(pieces, [](const BodyPiece& piece) { return piece.shape == 0; });
    if (pieces.empty()) pieces.emplace_back();
    if (pieces.size() > 1) {
      model_.notes.Add(
          Quoted(body.name), " is ", pieces.size(),
          " bodies that move as one, as no one shape and filter suit all its colliders");
    }
    const Range range = ranges_.emplace_back(
        Range{scene_.bodies_size(), scene_.bodies_size() + static_cast<int>(pieces.size())});
    for (const BodyPiece& piece : pieces) {
      const int place = scene_.bodies_size();
      v1::Body& out = AddPiece(body, piece);
      if (body.IsDynamic())
        EncodeMass(body, pieces.size() == 1 ? 1 : piece.parts.volume / volume, out);
      const int carrier = body.carrier != kNoBody ? FirstOf(body.carrier) : range.begin;
      if (carrier != place && out.motion() != v1::MOTION_STATIC)
        Attach(place, carrier, body.carrier != kNoBody || !body.IsDynamic());
    }
    return Ignore(ranges_.size() - 1, ranges_.size() - 1);
  }

  v1::Body& AddPiece(const RigidBody& body, const BodyPiece& piece) {
    const Transform& pose =
        poses_.emplace_back(ToWorld(body.pose) * Transform{.translation = piece.origin});
    v1::Body& out = *scene_.add_bodies() = body.properties;
    out.set_id(first_id_ + level_.report.bodies.size());
    out.set_name(FitName(body.name));
    out.set_shape(piece.shape);
    EncodePose(pose, out);
    MakeRoomFor(pose.translation, scene_);
    if (!piece.colliders.empty()) EncodeSurface(*piece.colliders[0], out);
    if (!body.linear_velocity.isZero(0))
      *out.mutable_linear_velocity() = ToMessage(scale_ * (pose.linear * body.linear_velocity));
    if (!body.angular_velocity.isZero(0))
      *out.mutable_angular_velocity() = ToMessage(pose.linear * body.angular_velocity);
    level_.report.bodies.push_back({out.id(), out.name(), piece.shape, piece.triangles});
    if (piece.parts.hulls > 0)
      level_.report.hull_fits.push_back({out.id(), piece.parts.hulls, piece.parts.error});
    return out;
  }

  void EncodeMass(const RigidBody& body, double share, v1::Body& out) const {
    if (out.has_mass() || out.shape() == 0) out.set_mass(share * (out.has_mass() ? out.mass() : 1));
    if (body.center_of_mass)
      *out.mutable_center_of_mass() = ToMessage(scale_ * *body.center_of_mass);
    if (body.inertia) {
      EncodeInertia(share * scale_ * scale_ * *body.inertia, out);
    } else if (out.shape() == 0) {
      EncodeInertia(NominalInertia(out.mass()), out);
    }
  }

  void Attach(int place, int carrier, bool weightless) {
    v1::Body& out = *scene_.mutable_bodies(place);
    RigidJoint weld = {.name = out.name()};
    weld.properties.mutable_weld();
    if (weightless) {
      weld.properties.set_parent_dominates(true);
      out.set_motion(v1::MOTION_DYNAMIC);
      out.set_gravity_scale(0);
      out.set_mass(1);
      EncodeInertia(NominalInertia(1), out);
    }
    AddConstraint(weld, carrier, poses_[place], place, poses_[place]);
  }

  void AddConstraint(const RigidJoint& joint, int a, const Transform& frame_a, int b,
                     const Transform& frame_b) {
    v1::Constraint& out = *scene_.add_constraints() = joint.properties;
    out.set_id(first_id_ + level_.report.constraints.size());
    out.set_name(FitName(joint.name));
    out.set_body_a(IdOf(a));
    out.set_body_b(IdOf(b));
    const auto local = [&](int place, const Transform& frame) {
      return place == kNoBody ? frame : InverseOfPose(poses_[place]) * frame;
    };
    EncodePose(local(a, frame_a), *out.mutable_local_frames()->mutable_a());
    EncodePose(local(b, frame_b), *out.mutable_local_frames()->mutable_b());
    level_.report.constraints.push_back({out.id(), out.name(), joint.max_force, joint.max_speed});
  }

  absl::Status AddJoint(const RigidJoint& joint) {
    const int a = joint.body_a, b = joint.body_b;
    AddConstraint(joint, FirstOf(a), ToWorld(joint.frame_a), FirstOf(b), ToWorld(joint.frame_b));
    if (joint.properties.collide_connected() || a == kNoBody || b == kNoBody)
      return absl::OkStatus();
    const auto is_split = [&](int body) { return ranges_[body].end > ranges_[body].begin + 1; };
    return is_split(a) || is_split(b) ? Ignore(a, b) : absl::OkStatus();
  }

  absl::Status Ignore(int body_a, int body_b) {
    if (!model_.bodies[body_a].IsDynamic() && !model_.bodies[body_b].IsDynamic() &&
        model_.bodies[body_a].properties.motion() == v1::MOTION_STATIC) {
      return absl::OkStatus();
    }
    for (int a = ranges_[body_a].begin; a < ranges_[body_a].end; ++a) {
      for (int b = ranges_[body_b].begin; b < ranges_[body_b].end; ++b) {
        if (a != b) ignored_.insert(std::minmax(a, b));
      }
    }
    if (ignored_.size() <= limits::kMaxIgnoredPairs) return absl::OkStatus();
    return OverLimit("a scene may have at most ", limits::kMaxIgnoredPairs, " ignored pairs");
  }

  // The simulation is the judge of every range. Its errors get the file's names for its places.
  absl::Status Check() const {
    if (level_.report.bodies.size() > limits::kMaxBodies)
      return OverLimit("a scene may have at most ", limits::kMaxBodies, " bodies");
    TAUT_RETURN_IF_ERROR(CheckIds(
        first_id_, std::max(level_.report.bodies.size(), level_.report.constraints.size())));
    absl::Status status = LocalWorld::Create(scene_).status();
    absl::string_view rest = status.message();
    const auto take = [&](absl::string_view list, int count) {
      int index = 0;
      const size_t end = rest.find(']');
      if (!absl::StartsWith(rest, list) || end == absl::string_view::npos ||
          !absl::SimpleAtoi(rest.substr(list.size(), end - list.size()), &index) ||
          index >= count) {
        return -1;
      }
      rest = absl::StripPrefix(absl::StripPrefix(rest.substr(end + 1), "."), ": ");
      return index;
    };
    const auto blame = [&](const char* kind, const std::string& name) {
      return At({status.code(), rest}, kind, Quoted(name));
    };
    if (const int i = take("bodies[", scene_.bodies_size()); i >= 0)
      return blame("body ", scene_.bodies(i).name());
    if (const int i = take("constraints[", scene_.constraints_size()); i >= 0)
      return blame("joint ", scene_.constraints(i).name());
    if (const int i = take("shapes[", scene_.shapes_size()); i >= 0) {
      return blame(
          "body ",
          std::ranges::find(scene_.bodies(), scene_.shapes(i).id(), &v1::Body::shape)->name());
    }
    return status;
  }

  Model& model_;
  Level& level_;
  ConvexPartMaker maker_;
  Eigen::Matrix3d upright_;
  double scale_;
  uint32_t first_id_;

  v1::Scene scene_;
  std::vector<Transform> poses_;  // of scene_'s bodies
  std::vector<Range> ranges_;     // for the model's bodies
  std::set<std::pair<int, int>> ignored_;
  std::map<std::string, uint32_t> shapes_;
  std::map<std::vector<std::pair<ShapeKey, std::array<double, 3>>>,
           std::tuple<uint32_t, uint32_t, Point>>
      meshes_;
  size_t triangles_ = 0, shape_bytes_ = 0;
};

}  // namespace

absl::Status AddRigidBodies(Model& model, const Options& options, Level& level) {
  if (model.bodies.empty() && !model.gravity) return absl::OkStatus();
  return RigidBodyBuilder(model, options, level).Build();
}

}  // namespace taut::importer
