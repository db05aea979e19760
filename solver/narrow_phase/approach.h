// Finds the moment in a tick at which the contact between two convex shapes should be described.
#ifndef TAUT_SOLVER_NARROW_PHASE_APPROACH_H_
#define TAUT_SOLVER_NARROW_PHASE_APPROACH_H_

#include "taut/embed/vec.h"

namespace taut {

// Shapes this close are touching. It is well below the 1 mm by which a body may pass unpushed.
inline constexpr float kTouchDistance = 2.5e-4F;  // m

// A slab between two shapes, or the overlap of their shadows on an axis.
struct ShapeDistance {
  Vec3 normal;           // unit, from A to B
  float separation = 0;  // never more than their distance
  Vec3 point;            // where A's core is nearest
};

// Which gaps are of interest.
struct ContactReach {
  Vec3 travel;
  float margin = 0;

  // The largest separation along `normal` that travel brings within the margin.
  float Along(const Vec3& normal) const { return margin + Max(-Dot(normal, travel), 0); }
  bool Excludes(const Vec3& normal, float separation) const { return separation > Along(normal); }
  ContactReach After(float time) const { return {(1 - time) * travel, margin}; }
};

struct ClosestApproach {
  bool found = false;
  float time = 0;
  ShapeDistance gap;    // at that time
  float clearance = 0;  // at time 0
};

enum class DistanceKind { kShortest, kLowerBound };

// measure(time, reach) gives the gap with B moved by that share of its travel, and may stop at any
// gap that `reach` excludes. Distance is convex in time, so Newton's method from 0 never steps past
// the first touch. It ends there, or at a plane that B does not cross within the tick.
template <DistanceKind kKind, typename Measure>
inline ClosestApproach Approach(const ContactReach& reach, Measure measure) {
  constexpr int kMaxSteps = 16;
  ClosestApproach approach;
  ContactReach rest = reach;
  for (int step = 0;; ++step) {
    approach.gap = measure(approach.time, rest);
    const float separation = approach.gap.separation;
    if (step == 0) approach.clearance = Max(separation, 0);
    if (rest.Excludes(approach.gap.normal, separation)) return approach;

    const float closing = -Dot(approach.gap.normal, reach.travel);
    const bool head_on = kKind == DistanceKind::kShortest && step == 0 &&
                         LengthSquared(reach.travel + closing * approach.gap.normal) <
                             4 * kTouchDistance * kTouchDistance;
    if (separation <= kTouchDistance || separation >= (1 - approach.time) * closing || head_on ||
        step == kMaxSteps) {
      // Past the nearest point, B would seem to start behind the plane that it is leaving.
      approach.found = step == 0 || closing >= 0 || separation + approach.time * closing >= 0;
      return approach;
    }
    approach.time += (separation - 0.25F * kTouchDistance) / closing;
    rest = reach.After(approach.time);
  }
}

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_APPROACH_H_
