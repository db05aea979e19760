#include "solver/geometry/geometry.h"

#include "solver/geometry/compound.h"

namespace taut {
namespace {

// A compound with more children than the first turns their boxes, and with more than the second the
// box around them all.
constexpr size_t kMaxChildrenBounded = 16, kMaxBoxesBounded = 64;

Vec3 RotatedHalfExtents(const Mat3& m, const Vec3& half) {
  return half.x * Abs(m.x) + half.y * Abs(m.y) + half.z * Abs(m.z);
}

Aabb HullBounds(const Polytope& hull, const Mat3& rotation) {
  Bounds4 bounds;
  for (const Vec3x4& group : hull.vertex_lanes) bounds.Add(Rotate(rotation, group));
  return bounds.Total();
}

Aabb Around(const Vec3& center, const Vec3& half) { return {center - half, center + half}; }

// The rim reaches r sin(a) along an axis at the angle a to the cylinder's.
Aabb CylinderBounds(const Vec3& half, const Vec3& axis) {
  const Vec3 s = Scale(axis, axis);
  return Around({}, half.y * Abs(axis) + half.x * Vec3{std::sqrt(s.y + s.z), std::sqrt(s.x + s.z),
                                                       std::sqrt(s.x + s.y)});
}

Aabb BoxesBounds(const Compound& compound, const Mat3& rotation) {
  Bounds4 bounds;
  for (const Boxes4& boxes : compound.boxes) {
    const auto [center, half] = Transformed(boxes, rotation, {});
    bounds.Add(center - half);
    bounds.Add(center + half);
  }
  return bounds.Total();
}

Aabb ChildrenBounds(const Compound& compound, const Quat& rotation) {
  if (compound.fills_boxes || compound.children.size() > kMaxChildrenBounded)
    return BoxesBounds(compound, ToMatrix(rotation));
  Aabb all;
  for (const Compound::Child& child : compound.children) {
    const Aabb box = RotatedBounds(child.geometry, rotation * child.rotation);
    const Vec3 position = Rotate(rotation, child.position);
    all = Union(all, Aabb{box.min + position, box.max + position});
  }
  return all;
}

}  // namespace

Aabb RotatedBounds(const Aabb& box, const Mat3& rotation) {
  return Around(Rotate(rotation, Center(box)), RotatedHalfExtents(rotation, 0.5F * Size(box)));
}

Aabb RotatedBounds(const Geometry& geometry, const Quat& rotation) {
  switch (geometry.kind) {
    case ShapeKind::kSphere:
    case ShapeKind::kCapsule:
    case ShapeKind::kBox:
      return RoundedBoxBounds(geometry, rotation).Unpacked();
    case ShapeKind::kHull:
      return HullBounds(geometry.core, ToMatrix(rotation));
    case ShapeKind::kCylinder:
      return CylinderBounds(geometry.half_extents, ToMatrix(rotation).y);
    case ShapeKind::kCompound:
      if (geometry.compound->children.size() > kMaxBoxesBounded) break;
      return ChildrenBounds(*geometry.compound, rotation);
    case ShapeKind::kMesh:
    case ShapeKind::kHeightField:
      break;
  }
  return RotatedBounds(geometry.bounds, ToMatrix(rotation));
}

}  // namespace taut
