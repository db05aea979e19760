// A tyre is a pair of soft rows within a circle of friction. Below its peak its force is
//   -grip x slip / peak slip,   where slip = sliding velocity / speed.
// So its compliance grows with the speed, and at a standstill it is rigid, and parks on a slope.
#ifndef TAUT_SOLVER_VEHICLES_TYRE_H_
#define TAUT_SOLVER_VEHICLES_TYRE_H_

#include "taut/embed/vec.h"
#include "taut/vehicle.h"

namespace taut {

// Forwards and to the right.
struct Planar {
  float x = 0, y = 0;
};

// The share of its peak that a tyre has at this slip.
inline float GripShare(const Tyre& tyre, const Planar& slip, const Planar& peak) {
  constexpr float kSlidingSlip = 4;  // peaks
  const float x = slip.x / peak.x, y = slip.y / peak.y;
  if (x * x + y * y <= 1) return 1;
  return 1 - (1 - tyre.sliding_grip) * Min((std::sqrt(x * x + y * y) - 1) / (kSlidingSlip - 1), 1);
}

// The impulse p that makes  sliding + K p  vanish, for a diagonal K. If that is beyond `limit`, it
// is -sliding / (K + l)  with the l that puts it on the circle, so that it opposes what sliding is
// left.
inline Planar TyreImpulse(const Planar& sliding, const Planar& k, float limit) {
  constexpr int kNewtonSteps =
      3;  // on 1 / |p|, which is nearly linear in l (More and Sorensen 1983)
  float l = 0;
  for (int step = 0;; ++step) {
    const Planar gain = {1 / (k.x + l), 1 / (k.y + l)};
    const Planar p = {-sliding.x * gain.x, -sliding.y * gain.y};
    const float squared = p.x * p.x + p.y * p.y;
    if (squared <= limit * limit) return p;
    const float share = limit / std::sqrt(squared);
    if (step == kNewtonSteps || share > 0.999F || limit == 0) return {share * p.x, share * p.y};
    l += (1 / share - 1) * squared / (p.x * p.x * gain.x + p.y * p.y * gain.y);
  }
}

}  // namespace taut

#endif  // TAUT_SOLVER_VEHICLES_TYRE_H_
