// Which normals a mesh has, judged where one triangle reaches furthest along them. A face has its
// own; a convex edge or vertex has those along which no neighbouring vertex rises above it.
#ifndef TAUT_SOLVER_NARROW_PHASE_SURFACE_NORMALS_H_
#define TAUT_SOLVER_NARROW_PHASE_SURFACE_NORMALS_H_

#include "solver/geometry/surface.h"

namespace taut {

bool IsSurfaceNormal(const Surface& mesh, const MeshTriangle& triangle, const Vec3& normal);

// Whether an edge at a convex vertex climbs from it along `normal`, by more than `lean` radians.
bool RisesFrom(const Surface& mesh, uint32_t vertex, const Vec3& normal, float lean);

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_SURFACE_NORMALS_H_
