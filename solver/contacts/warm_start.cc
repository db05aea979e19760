#include "solver/contacts/warm_start.h"

#include <utility>

#include "solver/geometry/compound.h"
#include "solver/geometry/materials.h"
#include "solver/narrow_phase/core_pair.h"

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

Vec3 LeversOf(const Manifold& manifold, uint32_t i) {
  return {manifold.lever1[i], manifold.lever2[i], 0};
}

uint32_t NearestPoint(const Manifold& manifold, const Vec3& levers) {
  uint32_t nearest = 0;
  float least = kInfinity;
  for (uint32_t i = 0; i < manifold.count; ++i) {
    const float distance = LengthSquared(LeversOf(manifold, i) - levers);
    nearest = distance < least ? i : nearest;
    least = Min(distance, least);
  }
  return nearest;
}

// Corners stay where they are, but a rim has none, and its points may be anywhere next time.
bool HasRim(const PairFrame& frame, const Manifold& manifold) {
  return RimRadius(GeometryOfPart(*frame.a.geometry, manifold.part_a)) > 0 ||
         RimRadius(GeometryOfPart(*frame.b.geometry, manifold.part_b)) > 0;
}

// Shifts force between the points by the least that adds `moment`, as far as none has to pull. With
// d a point's levers less their mean, it gains d . x, where (sum of d d^T) x = moment.
void AddMoment(const Vec3& moment, Manifold& manifold) {
  Vec3 mean;
  for (uint32_t i = 0; i < manifold.count; ++i) mean += LeversOf(manifold, i);
  mean = (1 / static_cast<float>(manifold.count)) * mean;
  Vec3 spread;  // xx, yy and xy
  for (uint32_t i = 0; i < manifold.count; ++i) {
    const Vec3 d = LeversOf(manifold, i) - mean;
    spread += Vec3{d.x * d.x, d.y * d.y, d.x * d.y};
  }
  const float trace = spread.x + spread.y;
  if (!(trace > 1e-12F)) return;
  // Points in a line give no moment about it.
  spread = (1 / trace) * spread + Vec3{1e-3F, 1e-3F, 0};
  const Vec3 x =
      (1 / (trace * (spread.x * spread.y - spread.z * spread.z))) *
      Vec3{spread.y * moment.x - spread.z * moment.y, spread.x * moment.y - spread.z * moment.x, 0};
  Manifold::PerPoint gains = {};
  float share = 1;
  for (uint32_t i = 0; i < manifold.count; ++i) {
    gains[i] = Dot(LeversOf(manifold, i) - mean, x);
    if (gains[i] < 0) share = Min(manifold.normal_force[i] / -gains[i], share);
  }
  for (uint32_t i = 0; i < manifold.count; ++i) {
    manifold.normal_force[i] = Max(manifold.normal_force[i] + share * gains[i], 0);
  }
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

  if (heir->count == 1) {
    for (uint32_t i = 0; i < old.count; ++i) heir->normal_force[0] += old.normal_force[i];
    return;
  }
  Vec3 moment;  // that moving each force to the nearest point has lost
  for (uint32_t i = 0; i < old.count; ++i) {
    const Vec3 offset = PointOf(old, old_bitangent, i) - heir->arm_b;
    const Vec3 levers = {Dot(offset, bitangent), -Dot(offset, heir->tangent), 0};
    const uint32_t nearest = NearestPoint(*heir, levers);
    heir->normal_force[nearest] += old.normal_force[i];
    moment += old.normal_force[i] * (levers - LeversOf(*heir, nearest));
  }
  if (HasRim(frame, *heir)) AddMoment(moment, *heir);
}

}  // namespace taut
