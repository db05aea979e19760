#include "solver/narrow_phase/contact_points.h"

#include <utility>

namespace taut {
namespace {

// Shares of the size: points this close are one, and a point this far above the deepest counts
// half.
constexpr float kSamePoint = 0.02F;
constexpr float kHalfWorthHeight = 0.02F;
// The same height in radii of a rim. Four points spread round a cap carry a load only 71% of the
// way to its rim, so once it lifts, three gather on its low side. The far side is always kept.
constexpr float kRimHeight = 1e-4F, kFarSide = 20;
// On a face that lies flush, rounding would pick a new deepest point each tick. This slope, in no
// special direction, makes it the same one.
constexpr Vec3 kTieBreak = {0.0017F, 0.0011F, 0.0007F};
// A disc that is loaded at its rim must have a point there, and tilts only by what it sinks.
constexpr float kRimTie = 0.1F;  // of that slope
// A later point must beat an earlier one by this factor, for the same reason.
constexpr float kClearWin = 1.02F;

int DropRepeats(std::span<ManifoldPoint> points, float same) {
  int count = 1;
  for (size_t i = 1; i < points.size(); ++i) {
    int twin = 0;
    while (twin < count && LengthSquared(points[twin].point - points[i].point) > same * same)
      ++twin;
    if (twin == count) {
      points[count++] = points[i];
    } else if (points[i].separation < points[twin].separation) {
      points[twin] = points[i];
    }
  }
  return count;
}

// Swaps into `slot` the point from there on whose measure, which must exceed `least`, is worth
// most for its height above `ground`.
template <typename Measure>
bool Promote(std::span<ManifoldPoint> points, size_t slot, float ground, float half_worth_height,
             float least, Measure measure) {
  size_t best = 0;
  float best_worth = 0;
  for (size_t i = slot; i < points.size(); ++i) {
    const float value = measure(points[i].point);
    const float height = Max(points[i].separation - ground, 0);
    const float worth = value / (half_worth_height + height);
    if (value > least && worth > best_worth) {
      best = i;
      best_worth = kClearWin * worth;
    }
  }
  if (best != 0) std::swap(points[slot], points[best]);
  return best != 0;
}

}  // namespace

int KeepBestPoints(std::span<ManifoldPoint> points, const Vec3& normal, float size,
                   PointChoice choice) {
  if (points.size() <= 1) return static_cast<int>(points.size());
  const float same = kSamePoint * size;
  if (points.size() <= kMaxManifoldPoints) return DropRepeats(points, same);

  const Vec3 slope = (choice.rim_radius > 0 ? kRimTie : 1) * choice.tie * kTieBreak;
  size_t deepest = 0;
  float lowest = kInfinity;
  for (size_t i = 0; i < points.size(); ++i) {
    const float height = points[i].separation + Dot(slope, points[i].point - points[0].point);
    if (height < lowest) {
      lowest = height;
      deepest = i;
    }
  }
  std::swap(points[0], points[deepest]);

  const float half_worth =
      choice.rim_radius > 0 ? kRimHeight * choice.rim_radius : kHalfWorthHeight * size;
  // All of a rim that touches is equally good, so that its points stay as its load shifts.
  const float ground = choice.rim_radius > 0 ? Max(points[0].separation, 0) : points[0].separation;
  const Vec3 a = points[0].point;
  const auto distance = [&](const Vec3& p) { return Length(p - a); };
  const float far_half_worth = choice.rim_radius > 0 ? kFarSide * choice.rim_radius : half_worth;
  if (!Promote(points, 1, ground, far_half_worth, same, distance)) return 1;

  const Vec3 b = points[1].point;
  const Vec3 left_of_ab = Cross(normal, b - a);
  const float least_area = same * Length(b - a);
  const auto area_with_ab = [&](const Vec3& p) { return std::fabs(Dot(left_of_ab, p - a)); };
  if (!Promote(points, 2, ground, half_worth, least_area, area_with_ab)) return 2;

  const Vec3 c = points[2].point;
  const Vec3 up = Dot(left_of_ab, c - a) > 0 ? normal : -normal;
  const Vec3 beyond_ab = Cross(b - a, up);
  const Vec3 beyond_bc = Cross(c - b, up);
  const Vec3 beyond_ca = Cross(a - c, up);
  const auto added_area = [&](const Vec3& p) {
    return Max(Dot(beyond_ab, p - a), Max(Dot(beyond_bc, p - b), Dot(beyond_ca, p - c)));
  };
  return Promote(points, 3, ground, half_worth, least_area, added_area) ? 4 : 3;
}

}  // namespace taut
