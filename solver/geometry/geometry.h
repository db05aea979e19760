#ifndef TAUT_SOLVER_GEOMETRY_GEOMETRY_H_
#define TAUT_SOLVER_GEOMETRY_GEOMETRY_H_

#include <cstdint>
#include <memory>

#include "solver/geometry/polytope.h"
#include "solver/math/aabb.h"
#include "solver/math/rotation.h"

namespace taut {

enum class ShapeKind : uint8_t { kSphere, kCapsule, kBox, kHull, kMesh };

struct TriangleMesh;

// A shape as collision and dynamics need it, in the shape's own frame.
struct Geometry {
  ShapeKind kind = ShapeKind::kSphere;

  // Filled evenly. All zero for a mesh.
  float volume = 0;
  Vec3 centroid;
  Symmetric3 unit_inertia;  // of 1 kg, about the centroid

  // Spheres about the centroid: one inside the shape (none for a mesh), and one around it.
  float inner_radius = 0;
  float outer_radius = 0;
  // A sphere's or a capsule's radius: the part of `outer_radius` that turning does not move.
  float rounding = 0;

  // A convex shape is its core, grown all round by `rounding`.
  Vec3 half_extents;  // of the core, if that is a point, a segment or a box
  Polytope core;
  std::shared_ptr<const PolytopeStorage> core_storage;

  std::shared_ptr<const TriangleMesh> mesh;
};

// Holds the shape once it is rotated about its origin.
Aabb RotatedBounds(const Geometry& geometry, const Quat& rotation);

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_GEOMETRY_H_
