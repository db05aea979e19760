// A convex body as the triangles of a mesh see it.
#ifndef TAUT_SOLVER_COLLISION_NARROW_MESH_VISITOR_H_
#define TAUT_SOLVER_COLLISION_NARROW_MESH_VISITOR_H_

#include <array>
#include <span>

#include "solver/collision/narrow/core_pair.h"
#include "solver/collision/narrow/patch_merger.h"
#include "solver/collision/narrow/triangle_hints.h"
#include "solver/geometry/triangle_mesh.h"

namespace taut {

// Vectors run along the mesh's axes, from the body's origin.
struct MeshVisitor {
  const TriangleMesh& mesh;
  const Geometry& geometry;
  Vec3 position;  // in the mesh's frame
  Mat3 rotation;
  Vec3 centroid;
  std::span<const Vec3x4> vertices;  // of the core
  ContactReach reach;

  Vec3 MeshVertex(uint32_t index) const { return mesh.vertices[index] - position; }
  std::array<Vec3, 3> Corners(const MeshTriangle& triangle) const {
    return {MeshVertex(triangle.vertices[0]), MeshVertex(triangle.vertices[1]),
            MeshVertex(triangle.vertices[2])};
  }
  Vec3 Vertex(int index) const { return LaneOf(vertices[index / 4], index % 4); }
  Vec3 LowestVertex(const Vec3& up) const { return Vertex(FurthestVertex(vertices, -up)); }
};

struct MeshContacts {
  MeshContacts(const MeshVisitor& body, const CollideCache& cache)
      : patches(body.geometry, body.reach.travel), hints(cache) {}

  PatchMerger patches;
  TriangleHints hints;
  // The last contact that a search found. The other triangles at its edge or vertex share it.
  Meeting shared;
  // The deepest overlap with a triangle whose shortest way out leads into a neighbour.
  const MeshTriangle* stray_triangle = nullptr;
  ShapeGap stray_gap;
};

// Adds the body's contacts with one triangle, and returns the clearance that it leaves the mesh.
float CollideTriangle(const MeshVisitor& body, const MeshTriangle& triangle, MeshContacts& found);

}  // namespace taut

#endif  // TAUT_SOLVER_COLLISION_NARROW_MESH_VISITOR_H_
