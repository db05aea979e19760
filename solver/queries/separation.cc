// The distance algorithm of Gilbert, Johnson and Keerthi. Unlike the narrow phase's it starts cold,
// works wholly in double, and needs no vertices, so a curved core is truly round.
#include "solver/queries/separation.h"

#include <array>

#include "solver/collision/narrow/simplex.h"

namespace taut {
namespace {

constexpr int kMaxSteps = 64;
// Lengths below the first, plus the second's share of the coordinates, are taken for noise.
constexpr double kNoise = 1e-10, kRelativeNoise = 1e-14;
constexpr double kLiftedGap = 1e-5;  // m

}  // namespace

std::optional<Separation> CoreDistance(const Convex& target, const Convex& mover,
                                       const WideVec& guess) {
  std::array<WideVec, kMaxSteps + 1> on_target;
  const auto probe = [&](const WideVec& direction, int step) {
    on_target[step] = target.Furthest(direction);
    return SimplexVertex{on_target[step] - mover.Furthest(-1 * direction),
                         static_cast<uint8_t>(step), 0};
  };
  Simplex simplex;
  simplex.Add(probe(guess, 0));
  Separation nearest = {kInfinity};
  bool proven_apart = false;
  double noise = kNoise;
  for (int step = 1; step <= kMaxSteps; ++step) {
    const WideVec outward = simplex.Reduce();
    const double length = Length(outward);
    const WideVec normal = length > 0 ? (1 / length) * outward : outward;
    const double distance = -Dot(normal, simplex[0].point);
    if (distance <= noise && !proven_apart) return std::nullopt;
    // Either of these is rounding at work, and the step before was as good as it gets.
    if (distance <= noise || distance >= nearest.distance) break;

    nearest = {distance, normal};
    for (int i = 0; i < simplex.size(); ++i) {
      nearest.point = nearest.point + simplex.weight(i) * on_target[simplex[i].a];
    }
    const SimplexVertex vertex = probe(normal, step);
    const double proven = -Dot(normal, vertex.point);
    noise = kNoise + kRelativeNoise * SumOfMagnitudes(vertex.point);
    if (distance - proven <= noise) break;
    proven_apart |= proven > noise;
    simplex.Add(vertex);
  }
  return nearest;
}

Separation CoreSeparation(const Convex& target, const Convex& mover) {
  if (const auto apart = CoreDistance(target, mover, mover.Center() - target.Center())) {
    return *apart;
  }
  // The point is where they would part.
  Separation overlap = CorePenetration(target, mover);
  const Convex lifted = mover.Moved((kLiftedGap - overlap.distance) * overlap.normal);
  const std::optional<Separation> parted = CoreDistance(target, lifted, overlap.normal);
  overlap.point = parted ? parted->point : target.Furthest(overlap.normal);
  return overlap;
}

}  // namespace taut
