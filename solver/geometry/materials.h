#ifndef TAUT_SOLVER_GEOMETRY_MATERIALS_H_
#define TAUT_SOLVER_GEOMETRY_MATERIALS_H_

#include <cstdint>

#include "solver/geometry/geometry.h"
#include "taut/shape.h"

namespace taut {

// Of a child, or of a triangle by the user's number. It is empty for a shape without materials.
const Material& MaterialOf(const Geometry& geometry, uint32_t part);

inline bool SameMaterial(const Material& a, const Material& b) {
  return &a == &b || (a.id == b.id && a.friction == b.friction && a.restitution == b.restitution);
}

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_MATERIALS_H_
