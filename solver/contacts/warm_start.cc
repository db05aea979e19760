#include "solver/contacts/warm_start.h"

#include <utility>

#include "solver/geometry/materials.h"

namespace taut {
namespace {

constexpr float kLeastAlignment = 0.8F;  // the cosine between normals that share their forces

// From B's centre.
Vec3 PointOf(const Manifold& manifold, const Vec3& bitangent, uint32_t i) {
  return manifold.arm_b + manifold.lever1[i] * bitangent - manifold.lever2[i] * manifold.tangent;
}

// A body that slides changes triangles all the time, so those count only by their material.
int Kinship(const Geometry& geometry, uint32_t old_part, uint32_t part) {
  if (old_part == part) return 1;
  if (geometry.kind == ShapeKind::kCompound) return 0;
  return SameMaterial(MaterialOf(geometry, old_part), MaterialOf(geometry, part)) ? 1 : 0;
}

Manifold* HeirOf(const PairFrame& frame, const Manifold& old, std::span<Manifold> manifolds) {
  Manifold* heir = nullptr;
  std::pair<int, float> best = {};
  for (Manifold& manifold : manifolds) {
    const float alignment = Dot(manifold.normal, old.normal);
    if (!(alignment > kLeastAlignment)) continue;
    const std::pair claim = {Kinship(*frame.a.geometry, old.part_a, manifold.part_a) +
                                 Kinship(*frame.b.geometry, old.part_b, manifold.part_b),
                             alignment};
    if (claim > best) {
      best = claim;
      heir = &manifold;
    }
  }
  return heir;
}

}  // namespace

void InheritForces(const PairFrame& frame, const Manifold& old, std::span<Manifold> manifolds) {
  if (old.normal_force == Manifold::PerPoint{}) return;
  Manifold* heir = HeirOf(frame, old, manifolds);
  if (heir == nullptr) return;

  const Vec3 old_bitangent = Cross(old.normal, old.tangent);
  const Vec3 bitangent = Cross(heir->normal, heir->tangent);
  const Vec3 slide = old.friction_force.x * old.tangent + old.friction_force.y * old_bitangent;
  heir->friction_force +=
      Vec3{Dot(slide, heir->tangent), Dot(slide, bitangent), old.friction_force.z};

  for (uint32_t i = 0; i < old.count; ++i) {
    uint32_t nearest = 0;
    if (heir->count > 1) {
      // The old point in the new manifold's levers.
      const Vec3 offset = PointOf(old, old_bitangent, i) - heir->arm_b;
      const float lever1 = Dot(offset, bitangent);
      const float lever2 = -Dot(offset, heir->tangent);
      float least = kInfinity;
      for (uint32_t j = 0; j < heir->count; ++j) {
        const float distance =
            LengthSquared({heir->lever1[j] - lever1, heir->lever2[j] - lever2, 0});
        nearest = distance < least ? j : nearest;
        least = Min(distance, least);
      }
    }
    heir->normal_force[nearest] += old.normal_force[i];
  }
}

}  // namespace taut
