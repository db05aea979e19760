#ifndef TAUT_SOLVER_GEOMETRY_CONVEX_HULL_H_
#define TAUT_SOLVER_GEOMETRY_CONVEX_HULL_H_

#include <span>

#include "absl/status/statusor.h"
#include "solver/geometry/polytope.h"

namespace taut {

struct ConvexHull {
  PolytopeArrays parts;
  float volume = 0;
  Vec3 centroid;
  Symmetric3 unit_inertia;
  float inner_radius = 0;
};

// Takes finite points. The vertices are some of those points, unmoved, and triangles that share a
// plane become one face. Refuses a flat cloud, and one with more than kMaxHullVertices corners.
absl::StatusOr<ConvexHull> BuildConvexHull(std::span<const Vec3> points);

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_CONVEX_HULL_H_
