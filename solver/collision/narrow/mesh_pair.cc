#include "solver/collision/narrow/mesh_visitor.h"
#include "solver/collision/narrow/pair_routines.h"

namespace taut {

void CollideMesh(const CollideQuery& query, Collision& result) {
  const TriangleMesh& mesh = *query.a.geometry->mesh;
  const Geometry& geometry = *query.b.geometry;
  const Mat3 axes = ToMatrix(query.a.rotation);
  const Mat3 rotation = ToMatrix(Conjugate(query.a.rotation) * query.b.rotation);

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

  const Aabb near =
      Swept(Grown(core_bounds.Total(), geometry.rounding + query.margin), body.reach.travel);
  PatchMerger merger(geometry, body.reach.travel);
  float clearance = kInfinity;
  const float beyond_search =
      mesh.tree.Query({near.min + body.position, near.max + body.position}, [&](uint32_t index) {
        clearance = Min(clearance, CollideTriangle(body, mesh.triangles[index], merger));
      });
  result.clearance = Max(Min(clearance, query.margin + beyond_search), 0);
  merger.Finish({axes, query.b.position}, result);
}

}  // namespace taut
