// Convex shapes fixed to one another.
#ifndef TAUT_SOLVER_GEOMETRY_COMPOUND_H_
#define TAUT_SOLVER_GEOMETRY_COMPOUND_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "solver/core/work_meter.h"
#include "solver/geometry/geometry.h"
#include "solver/geometry/mesh_tree.h"
#include "taut/shape.h"

namespace taut {

struct Boxes4 {
  Vec3x4 center, half;
};

// The boxes that hold these once they are rotated, and then moved by `offset`.
inline Boxes4 Transformed(const Boxes4& boxes, const Mat3& rotation, const Vec3& offset) {
  return {Rotate(rotation, boxes.center) + Splat4(offset),
          Rotate(Mat3{Abs(rotation.x), Abs(rotation.y), Abs(rotation.z)}, boxes.half)};
}

struct Compound {
  // Its pose and its bounds are in the compound's frame.
  struct Child {
    Geometry geometry;
    Vec3 position;
    Quat rotation;
    Aabb bounds;
    Material material;
  };

  // Calls visit(part) for each child whose bounds overlap `box`, in an order that depends only on
  // the shape. Returns a distance that the others keep from `box`.
  template <typename Visit>
  float Query(const Aabb& box, Visit visit) const {
    float nearest = kInfinity;
    const float beyond_leaves = tree.Query(box, [&](uint32_t item) {
      const float gap = GapBetween(children[parts[item]].bounds, box);
      SpendWork(gap <= 0 ? kWorkOfAConvexPair : 1);
      if (gap <= 0) return visit(parts[item]);
      nearest = Min(nearest, gap);
    });
    return Min(nearest, beyond_leaves);
  }

  std::vector<Child> children;  // as they were given: a child's place is its part
  std::vector<Boxes4> boxes;    // their bounds; spare lanes repeat the last
  bool fills_boxes = true;      // each child is the box of its bounds
  MeshTree tree;
  std::vector<uint32_t> parts;  // of the tree's items
};

absl::Status BuildGeometry(const CompoundDef& def, Geometry& geometry);

// The convex shape that a part stands for. Any shape but a compound is its own only one.
inline const Geometry& GeometryOfPart(const Geometry& geometry, uint32_t part) {
  return geometry.kind == ShapeKind::kCompound ? geometry.compound->children[part].geometry
                                               : geometry;
}

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_COMPOUND_H_
