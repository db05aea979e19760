// What takes the place of the routines for polytopes when either core is a cylinder's.
#ifndef TAUT_SOLVER_NARROW_PHASE_CYLINDER_H_
#define TAUT_SOLVER_NARROW_PHASE_CYLINDER_H_

#include "solver/narrow_phase/core_pair.h"
#include "solver/narrow_phase/face_clip.h"

namespace taut {

// As FindDistance. Of the hint, it uses only the normal.
ShapeDistance FindCylinderDistance(const CorePair& pair, const ContactReach& reach,
                                   SimplexCache& hint);

// As AddFacePoints.
void AddCylinderPoints(const CorePair& pair, const ShapeDistance& gap, float limit,
                       ManifoldPoints& points);

// What a cylinder turns towards a unit direction, in its own frame: the two ends of a line on its
// side, or eight points round a cap. They include the point that reaches furthest.
using CylinderOutline = BoundedList<Vec3, 8>;
CylinderOutline OutlineTowards(const Polytope& cylinder, const Vec3& direction);

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_CYLINDER_H_
