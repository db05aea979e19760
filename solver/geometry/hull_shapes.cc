#include "solver/geometry/hull_shapes.h"

#include <cmath>
#include <vector>

#include "solver/geometry/convex_shapes.h"
#include "solver/geometry/shape_checks.h"
#include "taut/embed/checks.h"

namespace taut {
namespace {

// The polygon has the circle's area.
void AddRing(float radius, float height, int sides, std::vector<Vec3>& points) {
  if (radius == 0) return points.push_back({0, height, 0});
  const float step = 2 * kPi / static_cast<float>(sides);
  const auto spoke = [&](int side) {
    return Rotate(FromRotationVector({0, step * static_cast<float>(side), 0}), {1, 0, 0});
  };
  const float widened = radius * std::sqrt(step / -spoke(1).z);
  for (int side = 0; side < sides; ++side)
    points.push_back(widened * spoke(side) + Vec3{0, height, 0});
}

absl::Status BuildHull(const char* kind, const ConvexHullDef& hull, Geometry& geometry) {
  if (BuildGeometry(hull, geometry).ok()) return absl::OkStatus();
  return FieldError(kind, "is too large, or too thin for its size");
}

}  // namespace

absl::Status BuildGeometry(const TaperedCylinderDef& def, Geometry& geometry) {
  constexpr int kSides = 64;
  TAUT_RETURN_IF_ERROR(
      CheckRange("tapered_cylinder.top_radius", def.top_radius, 0, limits::kMaxLength));
  TAUT_RETURN_IF_ERROR(CheckRange("tapered_cylinder.bottom_radius", def.bottom_radius,
                                  def.top_radius < limits::kMinLength ? limits::kMinLength : 0,
                                  limits::kMaxLength));
  TAUT_RETURN_IF_ERROR(CheckSize("tapered_cylinder.half_height", def.half_height));
  ConvexHullDef hull;
  AddRing(def.top_radius, def.half_height, kSides, hull.points);
  AddRing(def.bottom_radius, -def.half_height, kSides, hull.points);
  return BuildHull(TaperedCylinderDef::kName, hull, geometry);
}

// Each sphere has rings from its pole to where the cone touches it, and the larger has one more.
absl::Status BuildGeometry(const TaperedCapsuleDef& def, Geometry& geometry) {
  constexpr int kSides = 18, kRings = 3;
  TAUT_RETURN_IF_ERROR(CheckSize("tapered_capsule.top_radius", def.top_radius));
  TAUT_RETURN_IF_ERROR(CheckSize("tapered_capsule.bottom_radius", def.bottom_radius));
  TAUT_RETURN_IF_ERROR(CheckSize("tapered_capsule.half_height", def.half_height));
  const float rise =
      (def.bottom_radius - def.top_radius) / (2 * def.half_height);  // of the cone's normal
  if (!(std::fabs(rise) < 1))
    return FieldError("tapered_capsule.half_height",
                      "must be over half the difference of the radii");
  const float from_top =
      Length(ToRotationVector(TowardsDirection({rise, std::sqrt(1 - rise * rise), 0})));
  ConvexHullDef hull;
  const auto add_cap = [&](float radius, float up, float angle, int rings) {
    for (int ring = 0; ring <= rings; ++ring) {
      const Vec3 normal = Rotate(
          FromRotationVector({0, 0, -angle * static_cast<float>(ring) / static_cast<float>(rings)}),
          {0, 1, 0});
      AddRing(radius * normal.x, up * (def.half_height + radius * normal.y), kSides, hull.points);
    }
  };
  add_cap(def.top_radius, 1, from_top, kRings + (rise < 0 ? 1 : 0));
  add_cap(def.bottom_radius, -1, kPi - from_top, kRings + (rise < 0 ? 0 : 1));
  return BuildHull(TaperedCapsuleDef::kName, hull, geometry);
}

absl::Status BuildGeometry(const PlaneDef& def, Geometry& geometry) {
  TAUT_RETURN_IF_ERROR(CheckSize("plane.half_extent", def.half_extent));
  ConvexHullDef hull;
  for (const float x : {-1.0F, 1.0F}) {
    for (const float y : {-1.0F, 0.0F}) {
      for (const float z : {-1.0F, 1.0F}) hull.points.push_back(def.half_extent * Vec3{x, y, z});
    }
  }
  return BuildHull(PlaneDef::kName, hull, geometry);
}

}  // namespace taut
