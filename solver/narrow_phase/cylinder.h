// What takes the place of the routines for polytopes when either core is a cylinder's.
#ifndef TAUT_SOLVER_NARROW_PHASE_CYLINDER_H_
#define TAUT_SOLVER_NARROW_PHASE_CYLINDER_H_

#include <optional>

#include "solver/narrow_phase/core_pair.h"
#include "solver/narrow_phase/face_clip.h"

namespace taut {

// As FindDistance. Of the hint, it uses only the normal.
ShapeDistance FindCylinderDistance(const CorePair& pair, const ContactReach& reach,
                                   SimplexCache& hint);

// The same for the cores alone, from a unit `guess` at the normal. It may fail, and in overlap it
// finds a way out that need not be the shortest.
std::optional<ShapeDistance> MeetCylinderFeatures(const CorePair& pair, const ContactReach& reach,
                                                  const Vec3& guess);

// As AddFacePoints.
void AddCylinderPoints(const CorePair& pair, const ShapeDistance& gap, float limit,
                       ManifoldPoints& points);

// What a cylinder turns towards a unit direction, in its own frame: the two ends of a line on its
// side, or points round a cap. They include the point that reaches furthest.
using CylinderOutline = BoundedList<Vec3, 10>;
CylinderOutline OutlineTowards(const Polytope& cylinder, const Vec3& direction);

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_CYLINDER_H_
