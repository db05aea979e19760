#include "taut/shape.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "solver/geometry/convex_hull.h"
#include "solver/geometry/geometry.h"
#include "solver/geometry/triangle_mesh.h"
#include "solver/math/checks.h"
#include "solver/math/float_environment.h"
#include "solver/math/hash.h"
#include "taut/limits.h"

namespace taut {
namespace {

absl::Status CheckSize(absl::string_view field, float value) {
  return CheckRange(field, value, limits::kMinLength, limits::kMaxLength);
}

absl::Status CheckCount(absl::string_view field, size_t count, size_t least, size_t most) {
  if (count >= least && count <= most) return absl::OkStatus();
  return FieldError(field,
                    absl::StrCat("must number from ", least, " to ", most, ", but number ", count));
}

absl::Status CheckPoints(absl::string_view field, const std::vector<Vec3>& points) {
  for (size_t i = 0; i < points.size(); ++i) {
    if (AllLessOrEqual(Abs(points[i]), Splat(limits::kMaxLength))) continue;
    return CheckComponents(absl::StrCat(field, "[", i, "]"), points[i], limits::kMaxLength);
  }
  return absl::OkStatus();
}

float FurthestFrom(const Vec3& center, std::span<const Vec3> points) {
  float furthest = 0;
  for (const Vec3& point : points) furthest = Max(furthest, LengthSquared(point - center));
  return std::sqrt(furthest);
}

void SetCore(PolytopeParts parts, Geometry& geometry) {
  geometry.core_storage = std::make_shared<const PolytopeStorage>(std::move(parts));
  geometry.core = geometry.core_storage->view();
  geometry.outer_radius =
      FurthestFrom(geometry.centroid, geometry.core.vertices) + geometry.rounding;
}

// A cylinder between two half balls, each with its own centroid 3r/8 beyond the cylinder's end.
void SetRound(float r, float h, Geometry& geometry) {
  const float cylinder = 2 * kPi * r * r * h;
  const float ball = 4.0F / 3 * kPi * r * r * r;
  geometry.volume = cylinder + ball;
  const float cylinder_share = cylinder / geometry.volume;
  const float ball_share = ball / geometry.volume;
  const float along = (0.5F * cylinder_share + 0.4F * ball_share) * r * r;
  const float across = cylinder_share * (r * r / 4 + h * h / 3) +
                       ball_share * (0.4F * r * r + h * h + 0.75F * h * r);
  geometry.unit_inertia = {across, h == 0 ? across : along, across};
  geometry.inner_radius = r;
  geometry.rounding = r;
  geometry.half_extents = {0, h, 0};
  SetCore(SegmentParts(h), geometry);
}

absl::Status Build(const SphereDef& def, Geometry& geometry) {
  TAUT_RETURN_IF_ERROR(CheckSize("sphere.radius", def.radius));
  geometry.kind = ShapeKind::kSphere;
  SetRound(def.radius, 0, geometry);
  return absl::OkStatus();
}

absl::Status Build(const CapsuleDef& def, Geometry& geometry) {
  TAUT_RETURN_IF_ERROR(CheckSize("capsule.radius", def.radius));
  TAUT_RETURN_IF_ERROR(CheckRange("capsule.half_height", def.half_height, 0, limits::kMaxLength));
  geometry.kind = ShapeKind::kCapsule;
  SetRound(def.radius, def.half_height, geometry);
  return absl::OkStatus();
}

absl::Status Build(const BoxDef& def, Geometry& geometry) {
  const Vec3& half = def.half_extents;
  TAUT_RETURN_IF_ERROR(CheckSize("box.half_extents.x", half.x));
  TAUT_RETURN_IF_ERROR(CheckSize("box.half_extents.y", half.y));
  TAUT_RETURN_IF_ERROR(CheckSize("box.half_extents.z", half.z));
  const Vec3 squares = Scale(half, half);
  geometry.kind = ShapeKind::kBox;
  geometry.volume = 8 * half.x * half.y * half.z;
  geometry.unit_inertia = {(squares.y + squares.z) / 3, (squares.x + squares.z) / 3,
                           (squares.x + squares.y) / 3};
  geometry.inner_radius = Min(half.x, Min(half.y, half.z));
  geometry.half_extents = half;
  SetCore(BoxParts(half), geometry);
  return absl::OkStatus();
}

absl::Status Build(const ConvexHullDef& def, Geometry& geometry) {
  TAUT_RETURN_IF_ERROR(
      CheckCount("convex_hull.points", def.points.size(), 4, limits::kMaxHullPoints));
  TAUT_RETURN_IF_ERROR(CheckPoints("convex_hull.points", def.points));
  absl::StatusOr<ConvexHull> hull = BuildConvexHull(def.points);
  TAUT_RETURN_IF_ERROR(hull.status());
  geometry.kind = ShapeKind::kHull;
  geometry.volume = hull->volume;
  geometry.centroid = hull->centroid;
  geometry.unit_inertia = hull->unit_inertia;
  geometry.inner_radius = hull->inner_radius;
  SetCore(std::move(hull->parts), geometry);
  return absl::OkStatus();
}

absl::Status CheckIndices(const MeshDef& def) {
  TAUT_RETURN_IF_ERROR(
      CheckCount("mesh.indices", def.indices.size(), 3, 3 * limits::kMaxMeshTriangles));
  if (def.indices.size() % 3 != 0) {
    return FieldError("mesh.indices",
                      absl::StrCat("must come in threes, but number ", def.indices.size()));
  }
  for (size_t i = 0; i < def.indices.size(); ++i) {
    if (def.indices[i] < def.vertices.size()) continue;
    return FieldError(absl::StrCat("mesh.indices[", i, "]"),
                      absl::StrCat("must be below the number of vertices, ", def.vertices.size(),
                                   ", but is ", def.indices[i]));
  }
  return absl::OkStatus();
}

absl::Status Build(const MeshDef& def, Geometry& geometry) {
  TAUT_RETURN_IF_ERROR(
      CheckCount("mesh.vertices", def.vertices.size(), 3, limits::kMaxMeshVertices));
  TAUT_RETURN_IF_ERROR(CheckPoints("mesh.vertices", def.vertices));
  TAUT_RETURN_IF_ERROR(CheckIndices(def));
  geometry.kind = ShapeKind::kMesh;
  geometry.mesh = std::make_shared<const TriangleMesh>(BuildTriangleMesh(def));
  if (geometry.mesh->triangles.empty()) {
    return FieldError("mesh.indices", "must make at least one triangle that has an area");
  }
  geometry.outer_radius = FurthestFrom({}, geometry.mesh->vertices);
  return absl::OkStatus();
}

template <typename Def>
absl::Status Build(const Def& /*def*/, Geometry& /*geometry*/) {
  return absl::UnimplementedError("kind: is not built yet");
}
template <typename Def>
void AddFields(const Def& /*def*/, Hasher& /*hasher*/) {}

template <typename Value>
void AddList(const std::vector<Value>& values, Hasher& hasher) {
  hasher.Add(values.size());
  for (const Value& value : values) hasher.Add(value);
}

void AddFields(const SphereDef& def, Hasher& hasher) { hasher.Add(def.radius); }
void AddFields(const CapsuleDef& def, Hasher& hasher) { hasher.Add(def.radius, def.half_height); }
void AddFields(const BoxDef& def, Hasher& hasher) { hasher.Add(def.half_extents); }
void AddFields(const ConvexHullDef& def, Hasher& hasher) { AddList(def.points, hasher); }
void AddFields(const MeshDef& def, Hasher& hasher) {
  AddList(def.vertices, hasher);
  AddList(def.indices, hasher);
}

uint64_t ContentHash(const ShapeDef& def) {
  Hasher hasher(def.index());
  std::visit([&](const auto& fields) { AddFields(fields, hasher); }, def);
  return hasher.value();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Shape>> Shape::Create(ShapeDef def) {
  const StandardFloatEnvironment environment;
  auto geometry = std::make_unique<Geometry>();
  TAUT_RETURN_IF_ERROR(
      std::visit([&](const auto& fields) { return Build(fields, *geometry); }, def));
  return std::shared_ptr<const Shape>(new Shape(std::move(def), std::move(geometry)));
}

Shape::Shape(ShapeDef def, std::unique_ptr<const Geometry> geometry)
    : def_(std::move(def)), geometry_(std::move(geometry)), content_hash_(ContentHash(def_)) {}

Shape::~Shape() = default;

uint32_t Shape::dropped_triangles() const {
  const auto* mesh = std::get_if<MeshDef>(&def_);
  return mesh == nullptr ? 0 : mesh->indices.size() / 3 - geometry_->mesh->triangles.size();
}

}  // namespace taut
