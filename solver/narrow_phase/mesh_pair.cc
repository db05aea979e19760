#include "solver/narrow_phase/face_clip.h"
#include "solver/narrow_phase/mesh_visitor.h"
#include "solver/narrow_phase/pair_routines.h"
#include "solver/narrow_phase/surface_normals.h"

namespace taut {

namespace {

// A way out may be this many times as long as the shortest from one triangle alone.
constexpr float kMaxDetour = 8;

// Where a corner sinks into a corner, every triangle may find a way out that leads into another. If
// no manifold accounts for such an overlap, it takes the shortest way that the surface allows.
void AddStrayOverlap(const MeshVisitor& body, MeshContacts& found) {
  if (found.manifolds.least_separation() < 0.5F * found.stray_gap.separation + kTouchDistance)
    return;
  const MeshTriangle& triangle = *found.stray_triangle;
  const TrianglePolytope polytope(body.Corners(triangle), triangle.normal);
  const CorePair pair = PairOf(polytope, body.geometry, body.rotation);
  ShapeDistance gap = MinimumPenetration(
      pair, [&](const Vec3& axis) { return IsSurfaceNormal(body.mesh, triangle, axis); });
  if (gap.separation < kMaxDetour * found.stray_gap.separation) return;
  gap.point = found.stray_gap.point;
  PieceContact contact(gap.normal);
  FindManifoldPoints(pair, gap, body.reach.Along(gap.normal), contact.points);
  AddContact(body, triangle, found.stray_item, contact, found);
}

// Lifts the whole body out, unless it only lies against the back of a two-sided sheet.
void AddSunkBody(const MeshVisitor& body, MeshContacts& found) {
  const Vec3& normal = found.sunk_triangle->normal;
  if (found.manifolds.Opposes(normal)) return;
  const float level = Dot(normal, body.MeshVertex(found.sunk_triangle->vertices[0]));
  ClippedOutline underside;
  body.AddUnderside(normal, underside);
  ManifoldPoints points;
  for (const Vec3& corner : underside.corners()) {
    const float height = Dot(normal, corner) - level;
    points.Add({corner - height * normal, height - body.geometry.rounding});
  }
  found.manifolds.Add(found.sunk_item, normal, 0, points);
}

}  // namespace

void CollideMesh(const CollideQuery& query, float lookahead, CollideCache& cache,
                 Collision& result) {
  const Surface mesh(*query.a.geometry);
  const Geometry& geometry = *query.b.geometry;
  const Mat3 axes = ToMatrix(query.a.rotation);
  const Quat turned = Conjugate(query.a.rotation) * query.b.rotation;
  const Mat3 rotation = ToMatrix(turned);

  std::array<Vec3x4, (limits::kMaxHullVertices + 3) / 4> vertices;
  const size_t groups = geometry.core.vertex_lanes.size();
  Bounds4 core_bounds;
  for (size_t i = 0; i < groups; ++i) {
    vertices[i] = Rotate(rotation, geometry.core.vertex_lanes[i]);
    core_bounds.Add(vertices[i]);
  }
  const MeshVisitor body = {mesh,
                            geometry,
                            Unrotate(axes, query.b.position - query.a.position),
                            rotation,
                            Rotate(rotation, geometry.centroid),
                            {vertices.data(), groups},
                            {Unrotate(axes, query.travel), query.margin}};

  if (body.cylinder()) {
    const Vec3 corner = RotatedBounds(geometry, turned).max;
    core_bounds.Add(Gather4(corner, -corner, corner, -corner));
  }
  const Aabb near = Swept(Grown(core_bounds.Total(), geometry.rounding + query.margin + lookahead),
                          body.reach.travel);
  MeshContacts found(query, body, cache);
  float clearance = kInfinity;
  SeparatingPlanes& planes = found.planes;
  const float beyond_search =
      mesh.Query({near.min + body.position, near.max + body.position}, planes,
                 [&](const MeshTriangle& triangle, uint32_t item) {
                   if (planes.knows_axes() && planes.AxesExclude(mesh.Corners(triangle))) return;
                   clearance = Min(clearance, CollideTriangle(body, triangle, item, found));
                 });
  clearance = Min(clearance, planes.clearance());
  result.clearance = Max(Min(clearance, query.margin + lookahead + beyond_search), 0);
  cache = found.hints.next();
  if (found.stray_triangle) AddStrayOverlap(body, found);
  if (found.sunk_triangle) AddSunkBody(body, found);
  found.manifolds.Finish({axes, query.b.position}, result);
}

}  // namespace taut
