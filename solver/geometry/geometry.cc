#include "solver/geometry/geometry.h"

#include "solver/geometry/triangle_mesh.h"

namespace taut {
namespace {

Vec3 RotatedHalfExtents(const Mat3& m, const Vec3& half) {
  return half.x * Abs(m.x) + half.y * Abs(m.y) + half.z * Abs(m.z);
}

Aabb HullBounds(const Polytope& hull, const Mat3& rotation) {
  Bounds4 bounds;
  for (const Vec3x4& group : hull.vertex_lanes) bounds.Add(Rotate(rotation, group));
  return bounds.Total();
}

Aabb Around(const Vec3& center, const Vec3& half) { return {center - half, center + half}; }

}  // namespace

Aabb RotatedBounds(const Geometry& geometry, const Quat& rotation) {
  switch (geometry.kind) {
    case ShapeKind::kSphere:
      return Around({}, Splat(geometry.rounding));
    case ShapeKind::kCapsule:
      return Around({},
                    geometry.half_extents.y * Abs(ToMatrix(rotation).y) + Splat(geometry.rounding));
    case ShapeKind::kBox:
      return Around({}, RotatedHalfExtents(ToMatrix(rotation), geometry.half_extents));
    case ShapeKind::kHull:
      return HullBounds(geometry.core, ToMatrix(rotation));
    case ShapeKind::kMesh:
      break;
  }
  const Mat3 matrix = ToMatrix(rotation);
  const Aabb& bounds = geometry.mesh->bounds;
  return Around(Rotate(matrix, Center(bounds)), RotatedHalfExtents(matrix, 0.5F * Size(bounds)));
}

}  // namespace taut
