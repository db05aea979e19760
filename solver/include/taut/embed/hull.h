// The solver's Quickhull, for tools that prepare shapes.
#ifndef TAUT_EMBED_HULL_H_
#define TAUT_EMBED_HULL_H_

#include <array>
#include <span>
#include <vector>

#include "taut/shape.h"

namespace taut {

// The triangles of a hull of at most `max_vertices`, as places in `points`, counter-clockwise from
// outside. Points less than `tolerance` outside it are left out. Empty if the points are flat.
std::vector<std::array<int, 3>> WrapPoints(std::span<const Vec3> points, double tolerance,
                                           int max_vertices);

}  // namespace taut

#endif  // TAUT_EMBED_HULL_H_
