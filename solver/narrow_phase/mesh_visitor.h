// A convex body as the triangles of a mesh or a height field see it.
#ifndef TAUT_SOLVER_NARROW_PHASE_MESH_VISITOR_H_
#define TAUT_SOLVER_NARROW_PHASE_MESH_VISITOR_H_

#include <array>
#include <optional>
#include <span>

#include "solver/geometry/surface.h"
#include "solver/narrow_phase/convex_piece.h"
#include "solver/narrow_phase/manifold_merger.h"
#include "solver/narrow_phase/seams.h"
#include "solver/narrow_phase/separating_planes.h"
#include "solver/narrow_phase/triangle_hints.h"

namespace taut {

// Vectors run along the mesh's axes, from the body's origin. What each triangle calls is forced
// inline, or the cases for cylinders and height fields would slow all the others.
struct MeshVisitor {
  Surface mesh;
  const Geometry& geometry;
  Vec3 position;  // in the mesh's frame
  Mat3 rotation;
  Vec3 centroid;
  std::span<const Vec3x4> vertices;  // of the core
  ContactReach reach;

  [[gnu::always_inline]] Vec3 MeshVertex(uint32_t index) const {
    return mesh.Vertex(index) - position;
  }
  [[gnu::always_inline]] std::array<Vec3, 3> Corners(const MeshTriangle& triangle) const {
    return {MeshVertex(triangle.vertices[0]), MeshVertex(triangle.vertices[1]),
            MeshVertex(triangle.vertices[2])};
  }
  Vec3 Vertex(int index) const { return LaneOf(vertices[index / 4], index % 4); }
  bool cylinder() const { return geometry.kind == ShapeKind::kCylinder; }
  [[gnu::noinline]] Vec3 LowestOfRims(const Vec3& up) const {
    return Rotate(rotation, SupportPoint(geometry.core, Unrotate(rotation, -up)));
  }
  [[gnu::always_inline]] Vec3 LowestVertex(const Vec3& up) const {
    if (cylinder()) [[unlikely]]
      return LowestOfRims(up);
    return Vertex(SupportVertex(vertices, -up));
  }
  void AddUnderside(const Vec3& up, ClippedOutline& underside) const {
    const ConvexPiece piece = {&geometry.core, geometry.rounding, rotation, {}};
    piece.AddSide(-up, kFaceSlack * geometry.inner_radius, underside);
  }

  // The least Dot(up, p) over the core.
  [[gnu::always_inline]] float Lowest(const Vec3& up) const {
    return cylinder() ? Dot(up, LowestOfRims(up)) : -SupportDistance(vertices, -up);
  }
};

struct MeshContacts {
  MeshContacts(const CollideQuery& query, const MeshVisitor& body, const CollideCache& cache)
      : query(query),
        manifolds(*query.a.geometry, body.geometry, body.reach.travel),
        hints(cache),
        planes(body.geometry, body.position, body.rotation, body.reach) {}

  const CollideQuery& query;
  ManifoldMerger manifolds;
  TriangleHints hints;
  SeparatingPlanes planes;
  // The last contact that a search found. The other triangles at its edge or vertex share it.
  ClosestApproach shared;
  // The triangles in which a search has found no contact. Their edges and vertices have none.
  BoundedList<std::array<uint32_t, 3>, 16> barren;
  // The deepest overlap with a triangle whose shortest way out leads into a neighbour.
  std::optional<MeshTriangle> stray_triangle;
  uint32_t stray_item = 0;
  ShapeDistance stray_gap;

  // The nearest triangle that the body's centroid has sunk through.
  std::optional<MeshTriangle> sunk_triangle;
  uint32_t sunk_item = 0;
  float sunk_depth = kInfinity;
};

// Adds a contact with a triangle, or what is left of it if it is on a seam.
void AddContact(const MeshVisitor& body, const MeshTriangle& triangle, uint32_t item,
                PieceContact& contact, MeshContacts& found);

// Adds the body's contacts with one triangle, and returns the clearance that it leaves the mesh.
float CollideTriangle(const MeshVisitor& body, const MeshTriangle& triangle, uint32_t item,
                      MeshContacts& found);

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_MESH_VISITOR_H_
