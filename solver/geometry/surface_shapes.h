// Checks the definition of a mesh or a height field, and fills in its geometry. That refers to the
// definition's lists, so they must outlive it.
#ifndef TAUT_SOLVER_GEOMETRY_SURFACE_SHAPES_H_
#define TAUT_SOLVER_GEOMETRY_SURFACE_SHAPES_H_

#include "absl/status/status.h"
#include "solver/geometry/geometry.h"
#include "taut/shape.h"

namespace taut {

absl::Status BuildGeometry(const MeshDef& def, Geometry& geometry);
absl::Status BuildGeometry(const HeightFieldDef& def, Geometry& geometry);

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_SURFACE_SHAPES_H_
