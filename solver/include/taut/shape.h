#ifndef TAUT_SHAPE_H_
#define TAUT_SHAPE_H_

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "taut/types.h"

namespace taut {

struct SphereDef {
  float radius = 0;
};

struct BoxDef {
  Vec3 half_extents;
};

// Runs along the local Y axis. `half_height` is half the length of the cylinder, and may be 0.
struct CapsuleDef {
  float radius = 0;
  float half_height = 0;
};

// The smallest convex solid that holds the points.
struct ConvexHullDef {
  std::vector<Vec3> points;
};

// For static bodies. Three indices make a triangle, which collides on the side from which it is
// wound counter-clockwise.
struct MeshDef {
  std::vector<Vec3> vertices;
  std::vector<uint32_t> indices;
};

using ShapeDef = std::variant<SphereDef, BoxDef, CapsuleDef, ConvexHullDef, MeshDef>;

struct Geometry;

// Immutable, so any number of bodies, worlds and threads can share one.
class Shape {
 public:
  // Errors name the field from the kind down: "sphere.radius", "convex_hull.points[3].x".
  static absl::StatusOr<std::shared_ptr<const Shape>> Create(ShapeDef def);

  Shape(const Shape&) = delete;
  Shape& operator=(const Shape&) = delete;
  ~Shape();

  const ShapeDef& def() const { return def_; }
  uint64_t content_hash() const { return content_hash_; }
  // For the solver's own use.
  const Geometry& geometry() const { return *geometry_; }

 private:
  Shape(ShapeDef def, std::unique_ptr<const Geometry> geometry);

  ShapeDef def_;
  std::unique_ptr<const Geometry> geometry_;
  uint64_t content_hash_;
};

}  // namespace taut

#endif  // TAUT_SHAPE_H_
