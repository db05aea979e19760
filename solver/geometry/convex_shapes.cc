#include "solver/geometry/convex_shapes.h"

#include <utility>

#include "solver/geometry/convex_hull.h"
#include "solver/geometry/shape_checks.h"
#include "taut/embed/checks.h"
#include "taut/limits.h"

namespace taut {
namespace {

void SetCore(PolytopeArrays parts, Geometry& geometry) {
  geometry.core_storage = std::make_shared<const PolytopeStorage>(std::move(parts));
  geometry.core = geometry.core_storage->view();
  geometry.outer_radius = FurthestFrom(geometry.centroid, geometry.core) + geometry.rounding;
  geometry.bounds = RotatedBounds(geometry, {});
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

}  // namespace

absl::Status BuildGeometry(const SphereDef& def, Geometry& geometry) {
  TAUT_RETURN_IF_ERROR(CheckSize("sphere.radius", def.radius));
  geometry.kind = ShapeKind::kSphere;
  SetRound(def.radius, 0, geometry);
  return absl::OkStatus();
}

absl::Status BuildGeometry(const CapsuleDef& def, Geometry& geometry) {
  TAUT_RETURN_IF_ERROR(CheckSize("capsule.radius", def.radius));
  TAUT_RETURN_IF_ERROR(CheckRange("capsule.half_height", def.half_height, 0, limits::kMaxLength));
  geometry.kind = ShapeKind::kCapsule;
  SetRound(def.radius, def.half_height, geometry);
  return absl::OkStatus();
}

absl::Status BuildGeometry(const BoxDef& def, Geometry& geometry) {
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

absl::Status BuildGeometry(const ConvexHullDef& def, Geometry& geometry) {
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

absl::Status BuildGeometry(const CylinderDef& def, Geometry& geometry) {
  TAUT_RETURN_IF_ERROR(CheckSize("cylinder.radius", def.radius));
  TAUT_RETURN_IF_ERROR(CheckSize("cylinder.half_height", def.half_height));
  const float r = def.radius;
  const float h = def.half_height;
  const float across = r * r / 4 + h * h / 3;
  geometry.kind = ShapeKind::kCylinder;
  geometry.volume = 2 * kPi * r * r * h;
  geometry.unit_inertia = {across, r * r / 2, across};
  geometry.inner_radius = Min(r, h);
  geometry.half_extents = {r, h, r};
  PolytopeArrays core = SegmentParts(h);
  core.disc_radius = r;
  SetCore(std::move(core), geometry);
  return absl::OkStatus();
}

}  // namespace taut
