// Checks the definition of a convex shape, and fills in its geometry.
#ifndef TAUT_SOLVER_GEOMETRY_CONVEX_SHAPES_H_
#define TAUT_SOLVER_GEOMETRY_CONVEX_SHAPES_H_

#include "absl/status/status.h"
#include "solver/geometry/geometry.h"
#include "taut/shape.h"

namespace taut {

absl::Status BuildGeometry(const SphereDef& def, Geometry& geometry);
absl::Status BuildGeometry(const CapsuleDef& def, Geometry& geometry);
absl::Status BuildGeometry(const BoxDef& def, Geometry& geometry);
absl::Status BuildGeometry(const ConvexHullDef& def, Geometry& geometry);
absl::Status BuildGeometry(const CylinderDef& def, Geometry& geometry);

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_CONVEX_SHAPES_H_
