#ifndef TAUT_SOLVER_GEOMETRY_GEOMETRY_H_
#define TAUT_SOLVER_GEOMETRY_GEOMETRY_H_

#include <cstdint>
#include <memory>

#include "solver/core/packed_box.h"
#include "solver/geometry/polytope.h"
#include "taut/embed/aabb.h"
#include "taut/embed/rotation.h"

namespace taut {

enum class ShapeKind : uint8_t {
  kSphere,
  kCapsule,
  kBox,
  kHull,
  kCylinder,
  kMesh,
  kHeightField,
  kCompound
};

constexpr bool IsRoundedBox(ShapeKind kind) { return kind <= ShapeKind::kBox; }
constexpr bool IsConvex(ShapeKind kind) { return kind <= ShapeKind::kCylinder; }
constexpr bool IsSurface(ShapeKind kind) {
  return kind == ShapeKind::kMesh || kind == ShapeKind::kHeightField;
}

struct Compound;
class HeightField;
struct Material;
struct TriangleMesh;

// A shape as collision and dynamics need it, in the shape's own frame.
struct Geometry {
  ShapeKind kind = ShapeKind::kSphere;

  // Filled evenly; a child's volume counts times its relative density. All zero for a surface.
  float volume = 0;
  Vec3 centroid;
  Symmetric3 unit_inertia;  // of 1 kg, about the centroid

  // Spheres about the centroid: one inside the shape (none for a surface), and one around it.
  // A compound's centroid may be outside it, and its inner radius is that of its thinnest child.
  float inner_radius = 0;
  float outer_radius = 0;
  // A sphere's or a capsule's radius: the part of `outer_radius` that turning does not move.
  float rounding = 0;

  // A convex shape is its core, grown all round by `rounding`.
  Vec3 half_extents;  // of the core, if that is a point, a segment, a box or a cylinder
  Polytope core;
  std::shared_ptr<const PolytopeStorage> core_storage;

  Aabb bounds;
  std::shared_ptr<const TriangleMesh> mesh;
  std::shared_ptr<const HeightField> height_field;
  std::shared_ptr<const Compound> compound;
  // A surface's lists, in its definition; null where empty. MaterialOf reads them.
  const Material* materials = nullptr;
  const uint32_t* triangle_materials = nullptr;
};

// Holds the shape once it is rotated about its origin.
Aabb RotatedBounds(const Geometry& geometry, const Quat& rotation);
Aabb RotatedBounds(const Aabb& box, const Mat3& rotation);
inline PackedBox RoundedBoxBounds(const Geometry& geometry, const Quat& rotation) {
  const Float4 half = RotatedHalfExtents(rotation, geometry.half_extents) + geometry.rounding;
  return {-half, half};
}

// Positive if the boxes are apart, and then no more than their distance.
inline float GapBetween(const Aabb& a, const Aabb& b) {
  const Vec3 gaps = Max(a.min - b.max, b.min - a.max);
  return Max(gaps.x, Max(gaps.y, gaps.z));
}

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_GEOMETRY_H_
