// A convex body as the triangles of a mesh see it.
#ifndef TAUT_SOLVER_COLLISION_NARROW_MESH_VISITOR_H_
#define TAUT_SOLVER_COLLISION_NARROW_MESH_VISITOR_H_

#include <array>
#include <span>

#include "solver/collision/narrow/core_pair.h"
#include "solver/collision/narrow/patch_merger.h"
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
  Vec3 Vertex(int index) const { return LaneOf(vertices[index / 4], index % 4); }
  Vec3 LowestVertex(const Vec3& up) const { return Vertex(FurthestVertex(vertices, -up)); }
};

// Adds the body's contacts with one triangle, and returns a distance that the body must move before
// it can touch the triangle's front.
float CollideTriangle(const MeshVisitor& body, const MeshTriangle& triangle, PatchMerger& merger);

}  // namespace taut

#endif  // TAUT_SOLVER_COLLISION_NARROW_MESH_VISITOR_H_
