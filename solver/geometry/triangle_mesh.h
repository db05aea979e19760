// One-sided triangles that know how the surface bends at their edges and vertices.
#ifndef TAUT_SOLVER_GEOMETRY_TRIANGLE_MESH_H_
#define TAUT_SOLVER_GEOMETRY_TRIANGLE_MESH_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "solver/geometry/mesh_tree.h"
#include "taut/shape.h"

namespace taut {

// An edge that bends by less than this many radians is flat.
inline constexpr float kFlatBend = 1e-4F;
inline constexpr uint32_t kOpenEdge = UINT32_MAX;

// Edge i runs from vertex i to the next, and bit i of a mask stands for either.
struct MeshTriangle {
  Vec3 normal;
  std::array<uint32_t, 3> vertices;
  std::array<uint32_t, 3> wings;  // the far vertex of the triangle across each edge, or kOpenEdge
  uint32_t convex_edges : 3 = 0;  // open edges among them
  uint32_t sharp_edges : 3 = 0;   // convex by over 45 degrees
  uint32_t concave_edges : 3 = 0;
  uint32_t peaks : 3 = 0;  // vertices where enough convex edges meet to stand out
  // The ends of a sharp or an open edge, of this triangle or another.
  uint32_t sharp_vertices : 3 = 0;
  uint32_t open_vertices : 3 = 0;
};

struct TriangleMesh {
  std::vector<Vec3> vertices;           // no two equal, and none unused
  std::vector<MeshTriangle> triangles;  // the tree's items
  std::vector<uint32_t> given_index;    // of each triangle, in the definition
  MeshTree tree;
  Aabb bounds;

  // The vertices that share an edge with this one. Empty unless one of those edges is convex.
  std::span<const uint32_t> Ring(uint32_t vertex) const {
    return {rings.data() + ring_starts[vertex], rings.data() + ring_starts[vertex + 1]};
  }
  std::vector<uint32_t> ring_starts;
  std::vector<uint32_t> rings;
};

// Takes finite vertices and indices in range. Equal vertices are welded, and triangles without area
// are dropped, which may leave none.
TriangleMesh BuildTriangleMesh(const MeshDef& def);

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_TRIANGLE_MESH_H_
