#include "client/import/gltf_colliders.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "client/import/errors.h"
#include "client/import/gltf_nodes.h"
#include "client/import/import_limits.h"
#include "client/import/placing.h"

namespace taut::importer {
namespace {

Collider ReadRound(const GltfJson& sizes, Collider::Kind kind, Dialect dialect) {
  const bool is_khr = dialect == Dialect::kKhr;
  const double radius = ValueIn(sizes, "radius", is_khr && kind != Collider::kSphere ? 0.25 : 0.5);
  Collider round = {.kind = kind, .top_radius = radius, .bottom_radius = radius};
  if (kind == Collider::kSphere) return round;
  round.top_radius = ValueIn(sizes, "radiusTop", radius);
  round.bottom_radius = ValueIn(sizes, "radiusBottom", radius);
  // Godot gives a capsule one `radius`, and then its whole height.
  if (kind == Collider::kCapsule && !is_khr &&
      (sizes.contains("radius") || dialect == Dialect::kOmiCollider)) {
    round.half_height = std::max(0.0, ValueIn(sizes, "height", 2.0) / 2 - radius);
  } else {
    round.half_height = ValueIn(sizes, "height",
                                is_khr                       ? 0.5
                                : kind == Collider::kCapsule ? 1.0
                                                             : 2.0) /
                        2;
  }
  return round;
}

absl::StatusOr<v1::CombineRule> RuleNamed(const std::string& name) {
  if (name == "average") return v1::COMBINE_RULE_AVERAGE;
  if (name == "minimum") return v1::COMBINE_RULE_MINIMUM;
  if (name == "maximum") return v1::COMBINE_RULE_MAXIMUM;
  if (name == "multiply") return v1::COMBINE_RULE_MULTIPLY;
  return Invalid(Quoted(name), " is not average, minimum, maximum or multiply");
}

}  // namespace

absl::StatusOr<std::optional<Collider>> GltfColliders::Read(const GltfJson& use, Dialect dialect) {
  absl::StatusOr<std::optional<Collider>> collider = ReadGeometry(use, dialect);
  if (!collider.ok() || !collider->has_value()) return collider;
  const GltfJson& lists = ExtensionOf(file_, dialect == Dialect::kKhr ? kKhrBodies : kOmiBody);
  if (const int i = IndexIn(use, "physicsMaterial"); i >= 0) {
    TAUT_RETURN_IF_ERROR(
        At(ReadMaterial(lists["physicsMaterials"][i], **collider), "physicsMaterials[", i, "]"));
  }
  if (const int i = IndexIn(use, "collisionFilter"); i >= 0) {
    TAUT_RETURN_IF_ERROR(At(ReadFilter(lists["collisionFilters"][i], dialect, **collider),
                            "collisionFilters[", i, "]"));
  }
  return collider;
}

absl::StatusOr<std::optional<Collider>> GltfColliders::ReadGeometry(const GltfJson& use,
                                                                    Dialect dialect) {
  if (const int i = IndexIn(use, "collider"); i >= 0)
    return ReadShape(ExtensionOf(file_, kOmiCollider)["colliders"][i], dialect);
  if (const int i = IndexIn(use, "shape"); i >= 0) {
    return ReadShape(
        ExtensionOf(file_, dialect == Dialect::kKhr ? kKhrOldShapes : kOmiShape)["shapes"][i],
        dialect);
  }
  const GltfJson& geometry = Member(use, "geometry");
  if (const int i = IndexIn(geometry, "shape"); i >= 0)
    return ReadShape(ExtensionOf(file_, kKhrShapes)["shapes"][i], dialect);
  if (!geometry.contains("mesh") && !geometry.contains("node")) return std::optional<Collider>();
  const absl::StatusOr<uint32_t> surface =
      geometry.contains("mesh") ? meshes_.SurfaceOf(geometry) : SurfaceBelow(geometry["node"]);
  TAUT_RETURN_IF_ERROR(surface.status());
  return Collider{
      .kind = ValueIn(geometry, "convexHull", false) ? Collider::kHull : Collider::kMesh,
      .surface = *surface};
}

absl::StatusOr<std::optional<Collider>> GltfColliders::ReadShape(const GltfJson& shape,
                                                                 Dialect dialect) {
  const std::string type = shape["type"];
  const GltfJson& sizes = dialect == Dialect::kOmiCollider ? shape : Member(shape, type);
  if (type == "sphere") return ReadRound(sizes, Collider::kSphere, dialect);
  if (type == "capsule") return ReadRound(sizes, Collider::kCapsule, dialect);
  if (type == "cylinder") return ReadRound(sizes, Collider::kCylinder, dialect);
  if (type == "plane") return ReadPlane(sizes);
  if (type == "box") {
    const auto size = ValueIn<std::vector<double>>(sizes, "size", {1, 1, 1});
    return Collider{.kind = Collider::kBox, .half_extents = Point(size.data()) / 2};
  }
  if (!sizes.contains("mesh")) {
    model_.notes.Add("a shape of the type ", Quoted(type),
                     " is left out: it is unknown, or has no mesh");
    return std::optional<Collider>();
  }
  const absl::StatusOr<uint32_t> surface = meshes_.SurfaceOf(sizes);
  TAUT_RETURN_IF_ERROR(surface.status());
  const bool convex = type == "convex" || type == "hull" || ValueIn(sizes, "convexHull", false);
  return Collider{.kind = convex ? Collider::kHull : Collider::kMesh, .surface = *surface};
}

// A bounded or two-sided one is a mesh, with as much reach as a scene's plane where it has no end.
Collider GltfColliders::ReadPlane(const GltfJson& plane) {
  const bool two_sided = ValueIn(plane, "doubleSided", false);
  if (!plane.contains("sizeX") && !plane.contains("sizeZ") && !two_sided)
    return {.kind = Collider::kPlane};
  const double x = ValueIn(plane, "sizeX", 2000.0) / 2, z = ValueIn(plane, "sizeZ", 2000.0) / 2;
  Surface& surface = model_.surfaces.emplace_back();
  surface.points = {{-x, 0, -z}, {-x, 0, z}, {x, 0, z}, {x, 0, -z}};
  surface.triangles = {{{0, 1, 2}}, {{0, 2, 3}}, {{2, 1, 0}}, {{3, 2, 0}}};
  if (!two_sided) surface.triangles.resize(2);
  return {.surface = static_cast<uint32_t>(model_.surfaces.size() - 1)};
}

// The meshes of a node and all below it, in that node's own space.
absl::StatusOr<uint32_t> GltfColliders::SurfaceBelow(int node) {
  if (surfaces_.contains(node)) return surfaces_[node];
  absl::StatusOr<std::vector<PlacedNode>> parts =
      PlaceNodes(file_, ValueIn<std::vector<int>>(file_["nodes"][node], "children", {}));
  TAUT_RETURN_IF_ERROR(parts.status());
  parts->push_back({.index = node});
  visits_ += parts->size();
  if (visits_ > kMaxNodeVisits)
    return OverLimit("colliders may use at most ", kMaxNodeVisits, " nodes");
  Surface whole;
  for (const PlacedNode& part : *parts) {
    const GltfJson& source = file_["nodes"][part.index];
    if (!source.contains("mesh")) continue;
    if (source.contains("skin"))
      model_.notes.Add(Quoted(NameOfNode(file_, part.index)), " collides without its skinning");
    absl::StatusOr<uint32_t> surface = meshes_.SurfaceOf(source);
    if (!surface.ok() || parts->size() == 1) return surface;
    const Surface& mesh = model_.surfaces[*surface];
    TAUT_RETURN_IF_ERROR(meshes_.Count(mesh.points.size(), mesh.triangles.size()));
    AppendSurface(mesh, part.transform, whole);
  }
  model_.surfaces.push_back(std::move(whole));
  return surfaces_[node] = model_.surfaces.size() - 1;
}

absl::Status GltfColliders::ReadMaterial(const GltfJson& material, Collider& collider) {
  collider.friction = ValueIn(material, "dynamicFriction", 0.6);
  collider.restitution = ValueIn(material, "restitution", 0.0);
  if (ValueIn(material, "staticFriction", *collider.friction) != *collider.friction) {
    model_.notes.Add("staticFriction is left out: dynamicFriction serves for both");
  }
  if (collider.restitution > 1) model_.notes.Add("a restitution over 1 is lowered to 1");
  collider.restitution = std::min(collider.restitution, 1.0);
  for (const auto& [field, out] :
       {std::pair("frictionCombine", &collider.friction_combine),
        std::pair("restitutionCombine", &collider.restitution_combine)}) {
    if (!material.contains(field)) continue;
    const absl::StatusOr<v1::CombineRule> rule = RuleNamed(material[field]);
    TAUT_RETURN_IF_ERROR(At(rule.status(), field));
    *out = *rule;
    if (first_rules_.try_emplace(field, *rule).first->second != *rule) {
      model_.notes.Add("where two kinds of ", field,
                       " meet, the first of maximum, multiply, minimum and average is used, which "
                       "is not glTF's order");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> GltfColliders::LayersOf(const GltfJson& systems) {
  uint64_t layers = 0;
  for (const GltfJson& system : systems) {
    const auto [entry, is_new] = layers_.try_emplace(system.get<std::string>(), layers_.size() + 1);
    if (layers_.size() > kMaxCollisionSystems)
      return OverLimit("a file may have at most ", kMaxCollisionSystems, " collision systems");
    layers |= uint64_t{1} << entry->second;
    if (is_new)
      model_.notes.Add("the collision system ", Quoted(entry->first), " is bit ", entry->second,
                       " of `layers`");
  }
  return layers;
}

// Bit 0, which a scene's bodies have by default, is for what is in no system. KHR lets that collide
// with everything, and OMI only with what names no system to collide with.
absl::Status GltfColliders::ReadFilter(const GltfJson& filter, Dialect dialect,
                                       Collider& collider) {
  const absl::StatusOr<uint64_t> own = LayersOf(Member(filter, "collisionSystems"));
  TAUT_RETURN_IF_ERROR(own.status());
  const absl::StatusOr<uint64_t> with = LayersOf(Member(filter, "collideWithSystems"));
  TAUT_RETURN_IF_ERROR(with.status());
  const absl::StatusOr<uint64_t> without = LayersOf(Member(filter, "notCollideWithSystems"));
  TAUT_RETURN_IF_ERROR(without.status());
  if (*own != 0) collider.layers = *own;
  if (dialect == Dialect::kKhr && filter.contains("collideWithSystems")) collider.mask = *with | 1;
  if (dialect != Dialect::kKhr && *with != 0) collider.mask = *with;
  collider.mask &= ~*without;
  return absl::OkStatus();
}

}  // namespace taut::importer
