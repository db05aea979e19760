// The distance algorithm of Gilbert, Johnson and Keerthi. Unlike the narrow phase's it starts cold,
// works wholly in double, and needs no vertices, so a curved core is truly round.
#include "solver/queries/separation.h"

#include <array>

#include "solver/core/work_meter.h"
#include "solver/narrow_phase/simplex.h"

namespace taut {
namespace {

constexpr int kMaxSteps = 64;
constexpr int kMaxStalls = 12;
// Lengths below the first, plus the second's share of the coordinates, are taken for noise.
constexpr double kNoise = 1e-10, kRelativeNoise = 1e-14;
constexpr double kLiftedGap = 1e-5;  // m

}  // namespace

std::optional<Separation> CoreDistance(const Convex& target, const Convex& mover,
                                       const WideVec& guess) {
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
    if (proven > surest.distance) surest = {proven, normal};
    simplex.Add(vertex);
  }
  return Separation{nearest.distance, surest.normal, nearest.point};
}

Separation CoreSeparation(const Convex& target, const Convex& mover) {
  if (const auto apart = CoreDistance(target, mover, mover.Center() - target.Center())) {
    return *apart;
  }
  SpendWork(4 * kWorkOfAConvexPair);
  // The point is where they would part.
  Separation overlap = CorePenetration(target, mover);
  const Convex lifted = mover.Moved((kLiftedGap - overlap.distance) * overlap.normal);
  const std::optional<Separation> parted = CoreDistance(target, lifted, overlap.normal);
  overlap.point = parted ? parted->point : target.Support(overlap.normal);
  return overlap;
}

}  // namespace taut
