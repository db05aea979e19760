// Finds the moment in a tick at which the contact between two convex shapes should be described.
#ifndef TAUT_SOLVER_COLLISION_NARROW_APPROACH_H_
#define TAUT_SOLVER_COLLISION_NARROW_APPROACH_H_

#include "solver/math/vec.h"

namespace taut {

// Shapes this close are touching. It is well below the 1 mm by which a body may pass unpushed.
inline constexpr float kTouchDistance = 2.5e-4F;  // m

// A slab between two shapes, or the overlap of their shadows on an axis.
struct ShapeGap {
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

struct Meeting {
  bool found = false;
  float time = 0;
  ShapeGap gap;         // at that time
  float clearance = 0;  // at time 0
};

enum class GapKind { kShortest, kLowerBound };

// measure(time, reach) gives the gap with B moved by that share of its travel, and may stop at any
// gap that `reach` excludes. Distance is convex in time, so Newton's method from 0 never steps past
// the first touch. It ends there, or at a plane that B does not cross within the tick.
template <GapKind kKind, typename Measure>
inline Meeting Approach(const ContactReach& reach, Measure measure) {
  constexpr int kMaxSteps = 16;
  Meeting meeting;
  ContactReach rest = reach;
  for (int step = 0;; ++step) {
    meeting.gap = measure(meeting.time, rest);
    const float separation = meeting.gap.separation;
    if (step == 0) meeting.clearance = Max(separation, 0);
    if (rest.Excludes(meeting.gap.normal, separation)) return meeting;

    const float closing = -Dot(meeting.gap.normal, reach.travel);
    const bool head_on = kKind == GapKind::kShortest && step == 0 &&
                         LengthSquared(reach.travel + closing * meeting.gap.normal) <
                             4 * kTouchDistance * kTouchDistance;
    if (separation <= kTouchDistance || separation >= (1 - meeting.time) * closing || head_on ||
        step == kMaxSteps) {
      // Past the nearest point, B would seem to start behind the plane that it is leaving.
      meeting.found = step == 0 || closing >= 0 || separation + meeting.time * closing >= 0;
      return meeting;
    }
    meeting.time += (separation - 0.25F * kTouchDistance) / closing;
    rest = reach.After(meeting.time);
  }
}

}  // namespace taut

#endif  // TAUT_SOLVER_COLLISION_NARROW_APPROACH_H_
