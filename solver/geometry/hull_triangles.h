// The surface of a point cloud's convex hull, as triangles.
#ifndef TAUT_SOLVER_GEOMETRY_HULL_TRIANGLES_H_
#define TAUT_SOLVER_GEOMETRY_HULL_TRIANGLES_H_

#include <array>
#include <span>
#include <vector>

#include "solver/geometry/wide_vec.h"

namespace taut {

struct HullTriangle {
  std::array<int, 3> points;  // counter-clockwise from outside
  WideVec normal;             // unit
  double area;
};

enum class HullOutcome { kSolid, kFlat, kTooManyVertices };

// Quickhull (Barber, Dobkin and Huhdanpaa) on points snapped to a grid of 2^20 steps, where every
// side-of-plane test is exact in 64-bit integers and the surface is therefore always closed and
// convex. Points less than `tolerance` outside it are left out.
HullOutcome TriangulateHull(std::span<const Vec3> points, double tolerance, int max_vertices,
                            std::vector<HullTriangle>& triangles);

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_HULL_TRIANGLES_H_
