#include "solver/narrow_phase/surface_normals.h"

#include <algorithm>

namespace taut {
namespace {

// How far, in radians, a normal may lean out of the range that an edge or a vertex allows.
constexpr float kLean = 1e-3F;

// Whether `step` climbs, along `normal`, by more than `lean`.
bool Climbs(const Vec3& normal, const Vec3& step, float lean = kLean) {
  const float rise = Dot(normal, step);
  return rise > 0 && rise * rise > lean * lean * LengthSquared(step);
}

int TopCorner(const Surface& mesh, const MeshTriangle& triangle, const Vec3& normal) {
  const auto height = [&](int i) {
    return Dot(normal, mesh.Vertex(triangle.vertices[i]) - mesh.Vertex(triangle.vertices[0]));
  };
  return LargestAxis({0, height(1), height(2)});
}

// Only at a sharp corner of a closed surface does a normal behind a triangle not lead through it.
bool MustFaceFront(const MeshTriangle& triangle, int corner) {
  return ((triangle.sharp_vertices & ~triangle.open_vertices) >> corner & 1) == 0;
}

}  // namespace

bool RisesFrom(const Surface& mesh, uint32_t vertex, const Vec3& normal, float lean) {
  std::array<uint32_t, 6> scratch;
  return std::ranges::any_of(mesh.Ring(vertex, scratch), [&](uint32_t neighbor) {
    return Climbs(normal, mesh.Vertex(neighbor) - mesh.Vertex(vertex), kLean + lean);
  });
}

bool IsSurfaceNormal(const Surface& mesh, const MeshTriangle& triangle, const Vec3& normal) {
  const float facing = Dot(normal, triangle.normal);
  if (facing > 0 && LengthSquared(Cross(normal, triangle.normal)) < kLean * kLean) return true;
  const int top = TopCorner(mesh, triangle, normal);
  if (facing < -kLean && MustFaceFront(triangle, top)) return false;

  const Vec3 summit = mesh.Vertex(triangle.vertices[top]);
  const auto rises = [&](uint32_t vertex) { return Climbs(normal, mesh.Vertex(vertex) - summit); };
  for (const int edge : {top, (top + 2) % 3}) {
    if ((triangle.convex_edges >> edge & 1) == 0) continue;
    const uint32_t other_end = triangle.vertices[edge == top ? (top + 1) % 3 : edge];
    if (Climbs(normal, summit - mesh.Vertex(other_end))) continue;
    if (triangle.wings[edge] == kOpenEdge || !rises(triangle.wings[edge])) return true;
  }
  std::array<uint32_t, 6> scratch;
  const std::span<const uint32_t> ring = mesh.Ring(triangle.vertices[top], scratch);
  return !ring.empty() && std::ranges::none_of(ring, rises);
}

}  // namespace taut
