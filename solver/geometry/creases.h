// How a surface of triangles bends at its edges and vertices.
#ifndef TAUT_SOLVER_GEOMETRY_CREASES_H_
#define TAUT_SOLVER_GEOMETRY_CREASES_H_

#include <algorithm>
#include <cstdint>

#include "solver/geometry/triangle_mesh.h"
#include "solver/geometry/wide_vec.h"

namespace taut {

// Each of the last three is also all that come before it, from kConvex on.
enum class Crease : uint8_t { kConcave, kFlat, kConvex, kSharp, kOpen };

// Rises with the angle by which the surface turns outward across an edge: the angle itself when it
// is small, and 2 for a knife edge or the back of the same sheet.
inline double Bend(const WideVec& edge, const Vec3& normal, const Vec3& next_normal) {
  const double sine = Dot(Cross(Widen(normal), Widen(next_normal)), edge) / Length(edge);
  if (Dot(normal, next_normal) >= 0) return sine;
  return sine > -kFlatBend ? 2 - sine : -2 - sine;
}

inline Crease CreaseOf(double bend) {
  constexpr double kSharpBend = 0.707;  // 45 degrees
  constexpr double kEndBend = 1.9;      // so nearly a knife's edge that the sheet ends there
  if (bend > kSharpBend) return bend > kEndBend ? Crease::kOpen : Crease::kSharp;
  if (bend > kFlatBend) return Crease::kConvex;
  return bend < -kFlatBend ? Crease::kConcave : Crease::kFlat;
}

inline void MarkEdge(Crease crease, uint32_t edge, MeshTriangle& triangle) {
  triangle.concave_edges |= (crease == Crease::kConcave ? 1 : 0) << edge;
  triangle.convex_edges |= (crease >= Crease::kConvex ? 1 : 0) << edge;
  triangle.sharp_edges |= (crease >= Crease::kSharp ? 1 : 0) << edge;
  if (crease == Crease::kOpen) triangle.wings[edge] = kOpenEdge;
}

// The edges that meet at a vertex.
struct Junction {
  // A peak takes three convex edges, or two that end a sheet. They count 2 and 3.
  static constexpr int kPeak = 6;

  void Add(Crease crease) {
    const int weight = crease == Crease::kOpen ? 3 : crease >= Crease::kConvex ? 2 : 0;
    convexity = std::min(convexity + weight, kPeak);
    sharpest = std::max(sharpest, crease);
  }

  void Mark(uint32_t corner, MeshTriangle& triangle) const {
    triangle.peaks |= (convexity == kPeak ? 1 : 0) << corner;
    triangle.sharp_vertices |= (sharpest >= Crease::kSharp ? 1 : 0) << corner;
    triangle.open_vertices |= (sharpest == Crease::kOpen ? 1 : 0) << corner;
  }

  uint8_t convexity : 3 = 0;
  Crease sharpest : 3 = Crease::kFlat;
};

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_CREASES_H_
