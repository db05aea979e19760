// The shapes that are built as hulls.
#ifndef TAUT_SOLVER_GEOMETRY_HULL_SHAPES_H_
#define TAUT_SOLVER_GEOMETRY_HULL_SHAPES_H_

#include "absl/status/status.h"
#include "solver/geometry/geometry.h"
#include "taut/shape.h"

namespace taut {

absl::Status BuildGeometry(const TaperedCylinderDef& def, Geometry& geometry);
absl::Status BuildGeometry(const TaperedCapsuleDef& def, Geometry& geometry);
absl::Status BuildGeometry(const PlaneDef& def, Geometry& geometry);

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_HULL_SHAPES_H_
