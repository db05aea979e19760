#include "solver/collision/narrow/patch_merger.h"

#include <algorithm>

#include "solver/collision/narrow/approach.h"

namespace taut {
namespace {

constexpr float kMergeCosine = 0.998F;  // 3.6 degrees
// A ball on two points with one normal would resist rolling, so it merges only what is the same.
constexpr float kBallMergeCosine = 0.99995F;
// The separation, as a share of the body's size, at which a normal's weight is a quarter.
constexpr float kWeightFalloff = 0.005F;

}  // namespace

PatchMerger::PatchMerger(const Geometry& body, const Vec3& travel)
    : travel_(travel),
      size_(body.inner_radius),
      merge_cosine_(body.core.vertices.size() == 1 ? kBallMergeCosine : kMergeCosine),
      one_point_(body.core.vertices.size() == 1) {}

// Of the two normals most alike, the one further from touching adds least. So a wall is never
// crowded out by the many facets of a floor. Returns kMaxPatches for the newcomer.
int PatchMerger::SlotToGiveUp(const Vec3& normal, float least_end) const {
  int loser = kMaxPatches;
  float closest = -kInfinity;
  for (int j = 1; j <= kMaxPatches; ++j) {
    const Vec3& normal_j = j < kMaxPatches ? headings_[j].normal : normal;
    const float end_j = j < kMaxPatches ? headings_[j].least_end : least_end;
    for (int i = 0; i < j; ++i) {
      const float cosine = Dot(headings_[i].normal, normal_j);
      if (cosine <= closest) continue;
      closest = cosine;
      loser = headings_[i].least_end > end_j ? i : j;
    }
  }
  return loser;
}

int PatchMerger::SlotFor(const Vec3& normal, float least_end) {
  for (int slot = 0; slot < headings_.size(); ++slot) {
    // A fast body would be pushed by the difference between the normals.
    const Vec3& other = headings_[slot].normal;
    if (Dot(other, normal) >= merge_cosine_ &&
        std::fabs(Dot(other - normal, travel_)) <= kTouchDistance) {
      return slot;
    }
  }
  const Heading heading = {normal, {}, kInfinity, 1};
  if (!headings_.full()) {
    headings_.Add(heading);
    return headings_.size() - 1;
  }
  const int slot = SlotToGiveUp(normal, least_end);
  if (slot < kMaxPatches) {
    headings_[slot] = heading;
    points_[slot].Clear();
  }
  return slot;
}

void PatchMerger::Add(const Vec3& normal, float time, std::span<const PatchPoint> points) {
  const float opening = Dot(normal, travel_);
  float least = kInfinity;
  for (const PatchPoint& point : points) least = Min(least, point.separation);
  least_separation_ = Min(least_separation_, least);
  const float least_end = least + (1 - time) * opening;
  const int slot = SlotFor(normal, least_end);
  if (slot == kMaxPatches) return;

  Heading& heading = headings_[slot];
  const float nearness = 1 / (1 + Max(least, 0) / (kWeightFalloff * size_));
  heading.normal_sum += (nearness * nearness + 1e-6F) * normal;
  heading.least_end = Min(heading.least_end, least_end);
  heading.time = Min(heading.time, time);
  Points& kept = points_[slot];
  for (const PatchPoint& point : points) {
    if (kept.full()) kept.Shrink(KeepBestPoints(kept, heading.normal, size_));
    kept.Add({point.point + point.separation * normal, point.separation - time * opening});
  }
}

void PatchMerger::Finish(const WorkFrame& frame, Collision& result) {
  for (int slot = 0; slot < headings_.size(); ++slot) {
    const float time = headings_[slot].time;
    const Vec3 normal = Normalized(headings_[slot].normal_sum);
    Points& points = points_[slot];
    if (one_point_) {
      points[0] = *std::ranges::min_element(points, {}, &PatchPoint::separation);
      points.Shrink(1);
    } else {
      points.Shrink(KeepBestPoints(points, normal, size_));
    }
    for (PatchPoint& point : points) {
      point.separation += time * Dot(normal, travel_);
      point.point += time * travel_ - point.separation * normal;
    }
    AddPatch(frame, normal, time, points, result);
  }
}

}  // namespace taut
