#include "solver/contacts/warm_start.h"

#include <bit>
#include <utility>

#include "solver/geometry/compound.h"
#include "solver/geometry/materials.h"
#include "solver/narrow_phase/core_pair.h"

namespace taut {
namespace {

constexpr float kLeastAlignment = 0.8F;  // the cosine between normals that share their forces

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

// Returns the moment that this loses. One lane takes each old point; unused ones have no force.
Vec3 MoveToNearestPoints(const Manifold& old, const Vec3& old_bitangent, const Vec3& bitangent,
                         Manifold& heir) {
  const auto lanes = [](const Manifold::PerPoint& values) { return std::bit_cast<Float4>(values); };
  const Vec3x4 offsets = Splat4(old.arm_b - heir.arm_b) +
                         lanes(old.lever1) * Splat4(old_bitangent) -
                         lanes(old.lever2) * Splat4(old.tangent);
  const Float4 lever1 = Dot(offsets, bitangent), lever2 = -Dot(offsets, heir.tangent);
  Float4 least = Splat4(kInfinity), lost1 = {}, lost2 = {};
  Int4 nearest = {};
  for (int i = 0; i < kMaxManifoldPoints; ++i) {
    const Float4 along1 = lever1 - heir.lever1[i], along2 = lever2 - heir.lever2[i];
    const Float4 distance = along1 * along1 + along2 * along2;
    const Int4 nearer = (distance < least) & (Int4{i, i, i, i} < heir.count);
    nearest = Blend(nearer, Int4{i, i, i, i}, nearest);
    least = Blend(nearer, distance, least);
    lost1 = Blend(nearer, along1, lost1);
    lost2 = Blend(nearer, along2, lost2);
  }
  Float4 forces = lanes(heir.normal_force);
  Vec3 moment;
  for (int i = 0; i < kMaxManifoldPoints; ++i) {
    forces += Blend(Int4{0, 1, 2, 3} == nearest[i], Splat4(old.normal_force[i]), Float4{});
    moment += old.normal_force[i] * Vec3{lost1[i], lost2[i], 0};
  }
  heir.normal_force = std::bit_cast<Manifold::PerPoint>(forces);
  return moment;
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
  heir->rolling_torque += old.rolling_torque;

  const Vec3 moment = MoveToNearestPoints(old, old_bitangent, bitangent, *heir);
  if (heir->count > 1 && HasRim(frame, *heir)) AddMoment(moment, *heir);
}

}  // namespace taut
