#include "solver/narrow_phase/manifold_merger.h"

#include <algorithm>

#include "solver/geometry/materials.h"
#include "solver/geometry/surface.h"
#include "solver/narrow_phase/core_pair.h"

namespace taut {
namespace {

// The separation, as a share of the body's size, at which a normal's weight is a quarter.
constexpr float kWeightFalloff = 0.005F;

}  // namespace

ManifoldMerger::ManifoldMerger(const Geometry& surface, const Geometry& body, const Vec3& travel)
    : surface_(surface),
      travel_(travel),
      size_(body.inner_radius),
      choice_{.rim_radius = RimRadius(body)},
      merge_cosine_(body.core.vertices.size() == 1 || body.kind == ShapeKind::kCylinder
                        ? kRollingMergeCosine
                        : kMergeCosine),
      one_point_(body.core.vertices.size() == 1) {}

inline void ManifoldMerger::Absorb(int slot, const Heading& other) {
  Heading& heading = headings_[slot];
  if (other.least_end < heading.least_end) heading.item = other.item;
  heading.normal_sum += other.normal_sum;
  heading.least_end = Min(heading.least_end, other.least_end);
  heading.time = Min(heading.time, other.time);
}

inline void ManifoldMerger::Keep(int slot, const ManifoldPoint& point) {
  Points& kept = points_[slot];
  if (kept.full()) kept.Shrink(KeepBestPoints(kept, headings_[slot].normal, size_, choice_));
  kept.Add(point);
}

// Of the two normals most alike, the one further from touching adds least. So a wall is never
// crowded out by the many facets of a floor. If only their materials or a wish to roll kept the two
// apart, they merge after all, since both may bear weight. Returns kMaxSurfaceManifolds if the
// newcomer loses.
[[gnu::noinline]] int ManifoldMerger::MakeRoom(const Heading& newcomer) {
  const auto at = [&](int i) -> const Heading& {
    return i < kMaxSurfaceManifolds ? headings_[i] : newcomer;
  };
  int first = 0;
  int second = kMaxSurfaceManifolds;
  float closest = -kInfinity;
  for (int j = 1; j <= kMaxSurfaceManifolds; ++j) {
    for (int i = 0; i < j; ++i) {
      const float cosine = Dot(at(i).normal, at(j).normal);
      if (cosine <= closest) continue;
      closest = cosine;
      first = i;
      second = j;
    }
  }
  int freed = at(first).least_end > at(second).least_end ? first : second;
  if (!one_point_ && NormalsMayMerge(at(first).normal, at(second).normal, travel_)) {
    Absorb(first, at(second));
    if (second == kMaxSurfaceManifolds) return first;
    for (const ManifoldPoint& point : points_[second]) Keep(first, point);
    freed = second;
  }
  if (freed < kMaxSurfaceManifolds) {
    headings_[freed] = newcomer;
    points_[freed].Clear();
  }
  return freed;
}

inline int ManifoldMerger::SlotFor(const Heading& newcomer) {
  for (int slot = 0; slot < headings_.size(); ++slot) {
    const Heading& heading = headings_[slot];
    if (NormalsMayMerge(heading.normal, newcomer.normal, travel_, merge_cosine_) &&
        (heading.material == nullptr || SameMaterial(*heading.material, *newcomer.material))) {
      Absorb(slot, newcomer);
      return slot;
    }
  }
  if (headings_.full()) return MakeRoom(newcomer);
  headings_.Add(newcomer);
  return headings_.size() - 1;
}

void ManifoldMerger::Add(uint32_t item, const Vec3& normal, float time,
                         std::span<const ManifoldPoint> points) {
  const float opening = Dot(normal, travel_);
  float least = kInfinity;
  for (const ManifoldPoint& point : points) least = Min(least, point.separation);
  least_separation_ = Min(least_separation_, least);
  const Material* material = surface_.triangle_materials == nullptr
                                 ? nullptr
                                 : &MaterialOf(surface_, Surface(surface_).PartOf(item));
  const int slot = SlotFor({normal, {}, least + (1 - time) * opening, time, material, item});
  if (slot == kMaxSurfaceManifolds) return;

  const float nearness = 1 / (1 + Max(least, 0) / (kWeightFalloff * size_));
  headings_[slot].normal_sum += (nearness * nearness + 1e-6F) * normal;
  for (const ManifoldPoint& point : points) {
    Keep(slot, {point.point + point.separation * normal, point.separation - time * opening});
  }
}

bool ManifoldMerger::Opposes(const Vec3& normal) const {
  return std::ranges::any_of(
      headings_, [&](const Heading& heading) { return Dot(heading.normal, normal) < -0.5F; });
}

void ManifoldMerger::Finish(const WorkFrame& frame, Collision& result) {
  for (int slot = 0; slot < headings_.size(); ++slot) {
    const float time = headings_[slot].time;
    const Vec3 normal = Normalized(headings_[slot].normal_sum);
    Points& points = points_[slot];
    if (one_point_) {
      points[0] = *std::ranges::min_element(points, {}, &ManifoldPoint::separation);
      points.Shrink(1);
    } else {
      points.Shrink(KeepBestPoints(points, normal, size_, choice_));
    }
    for (ManifoldPoint& point : points) {
      point.separation += time * Dot(normal, travel_);
      point.point += time * travel_ - point.separation * normal;
    }
    AddManifold(frame, normal, time, points, result);
    result.manifolds[slot].part_a = Surface(surface_).PartOf(headings_[slot].item);
  }
}

}  // namespace taut
