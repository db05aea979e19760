// The distance algorithm of Gilbert, Johnson and Keerthi. Unlike the narrow phase's it starts cold,
// works wholly in double, and needs no vertices, so a curved core is truly round.
#include "solver/queries/separation.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "solver/core/work_meter.h"
#include "solver/narrow_phase/simplex.h"
#include "solver/queries/separating_axes.h"

namespace taut {
namespace {

constexpr int kMaxSteps = 64;
constexpr int kMaxStalls = 12;
// Lengths below the first, plus the second's share of the coordinates, are taken for noise.
constexpr double kNoise = 1e-10, kRelativeNoise = 1e-14;
constexpr double kLiftedGap = 1e-5;  // m

// Of a segment, a box or a cylinder, in its frame.
WideVec NearestWithin(const Geometry& solid, const WideVec& point) {
  const WideVec half = Widen(solid.half_extents);
  const double y = std::clamp(point.y, -half.y, half.y);
  if (solid.kind != ShapeKind::kCylinder)
    return {std::clamp(point.x, -half.x, half.x), y, std::clamp(point.z, -half.z, half.z)};
  const double across = std::sqrt(point.x * point.x + point.z * point.z);
  const double scale = across > half.x ? half.x / across : 1;
  return {scale * point.x, y, scale * point.z};
}

// The nearest point of any core but a hull's has a closed form.
std::optional<Separation> DistanceToPoint(const Convex& core, const WideVec& point) {
  SpendWork(kWorkOfATriangle);
  WideVec outward = point - core.frame().origin;
  double distance = 0;
  if (core.is_triangle()) {
    Simplex simplex;
    for (const WideVec& corner : core.corners()) simplex.Add({corner - point, 0, 0});
    outward = simplex.Reduce();
    distance = -Dot(outward, simplex[0].point) / std::max(Length(outward), 1e-100);
  } else {
    if (!core.is_point()) {
      const WideVec local = core.frame().VectorIn(outward);
      outward = core.frame().VectorOut(local - NearestWithin(*core.geometry(), local));
    }
    distance = Length(outward);
  }
  if (distance <= kNoise + kRelativeNoise * SumOfMagnitudes(point)) return std::nullopt;
  const WideVec normal = Normalized(outward);
  return Separation{distance, normal, point - distance * normal};
}

// The point of an overlap is where the cores would part.
Separation WithPoint(const Convex& target, const Convex& mover, Separation overlap) {
  const Convex lifted = mover.Moved((kLiftedGap - overlap.distance) * overlap.normal);
  const std::optional<Separation> parted = CoreDistance(target, lifted, overlap.normal);
  overlap.point = parted ? parted->point : target.Support(overlap.normal);
  return overlap;
}

}  // namespace

std::optional<Separation> CoreDistance(const Convex& target, const Convex& mover,
                                       const WideVec& guess, double enough) {
  if (mover.is_point() && !target.is_hull()) return DistanceToPoint(target, mover.Center());
  if (target.is_point() && !mover.is_hull()) {
    const std::optional<Separation> back = DistanceToPoint(mover, target.Center());
    if (!back) return back;
    return Separation{back->distance, -1 * back->normal, target.Center()};
  }
  SpendWork(kWorkOfAConvexPair);
  std::array<WideVec, kMaxSteps + 1> on_target;
  const auto probe = [&](const WideVec& direction, int step) {
    on_target[step] = target.Support(direction);
    return SimplexVertex{on_target[step] - mover.Support(-1 * direction),
                         static_cast<uint8_t>(step), 0};
  };
  Simplex simplex;
  simplex.Add(probe(guess, 0));
  Separation nearest = {kInfinity};
  // The plane that has shown the widest gap. Where a thin simplex stalls the search, its distance
  // is still good but its normal is not.
  Separation surest = {-kInfinity};
  if (const double length = Length(guess); length > 0) {
    surest = {-Dot(guess, simplex[0].point) / length, (1 / length) * guess};
  }
  if (surest.distance > enough) return surest;
  double noise = kNoise;
  int stalls = 0;
  for (int step = 1; step <= kMaxSteps; ++step) {
    const WideVec outward = simplex.Reduce();
    const double length = Length(outward);
    const WideVec normal = length > 0 ? (1 / length) * outward : outward;
    const double distance = -Dot(normal, simplex[0].point);
    if (distance <= noise && (step == 1 || surest.distance <= noise)) return std::nullopt;
    // Either of these is rounding at work. Along a line of contact the normal may yet improve.
    if (distance <= noise || (distance >= nearest.distance && ++stalls > kMaxStalls)) break;

    if (distance <= nearest.distance + noise) {
      nearest = {distance, normal};
      for (int i = 0; i < simplex.size(); ++i) {
        nearest.point = nearest.point + simplex.weight(i) * on_target[simplex[i].a];
      }
    }
    const SimplexVertex vertex = probe(normal, step);
    const double proven = -Dot(normal, vertex.point);
    noise = kNoise + kRelativeNoise * SumOfMagnitudes(vertex.point);
    if (distance - proven <= noise) return Separation{nearest.distance, normal, nearest.point};
    if (proven > enough) return Separation{proven};
    if (proven > surest.distance) surest = {proven, normal};
    simplex.Add(vertex);
  }
  return Separation{nearest.distance, surest.normal, nearest.point};
}

std::optional<Separation> MeetAtCorner(const Convex& target, const Convex& mover, Separation gap) {
  const auto is_on = [](const Convex& core, const WideVec& point) {
    return !DistanceToPoint(core, point);
  };
  const WideVec between = gap.distance * gap.normal;
  gap.point = mover.Support(-1 * gap.normal) - between;
  if (is_on(target, gap.point)) return gap;
  gap.point = target.Support(gap.normal);
  return is_on(mover, gap.point + between) ? std::optional(gap) : std::nullopt;
}

Separation CoreSeparation(const Convex& target, const Convex& mover, double enough) {
  WideVec guess = mover.Center() - target.Center();
  if (HaveFewAxes(target, mover)) {
    const Separation widest = WidestGap(target, mover, enough);
    if (widest.distance > enough) return widest;
    const bool solid = !target.is_triangle() || mover.geometry()->kind == ShapeKind::kBox;
    if (solid || widest.distance > 0) {
      if (const auto met = MeetAtCorner(target, mover, widest)) return *met;
    }
    if (solid && widest.distance <= 0) return WithPoint(target, mover, widest);
    guess = widest.normal;
  }
  if (const auto apart = CoreDistance(target, mover, guess, std::max(enough, 0.0))) return *apart;
  SpendWork(4 * kWorkOfAConvexPair);
  const Separation overlap = CorePenetration(target, mover);
  return overlap.distance > enough ? overlap : WithPoint(target, mover, overlap);
}

}  // namespace taut
