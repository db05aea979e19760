// A probe tells how soon a query could meet what is in each of four boxes, or infinity for never.
// It allows for its own rounding and errs only on the low side, so pruning by it loses no hit.
#ifndef TAUT_SOLVER_QUERIES_PROBES_H_
#define TAUT_SOLVER_QUERIES_PROBES_H_

#include <cmath>

#include "solver/geometry/float4.h"
#include "solver/queries/wide_frame.h"

namespace taut {

inline constexpr float kProbeSlack = 1e-4F;  // m; more than any query counts as touching
inline constexpr float kProbeShrink = 1 - 0x1p-19F;

// Holds the box about `center` with those half extents.
inline Aabb ProbeBox(const WideVec& center, const Vec3& half) {
  const Vec3 rounded = Narrow(center);
  const Vec3 reach = half + 0x1p-21F * (Abs(rounded) + half) + Splat(kProbeSlack);
  return {rounded - reach, rounded + reach};
}

// A box that moves along a unit vector, or with a direction of zero stays put.
class SweepProbe {
 public:
  SweepProbe(const WideVec& center, const Vec3& half, const WideVec& direction) {
    const Aabb box = ProbeBox(center, half);
    low_ = Splat4(box.min);
    high_ = Splat4(box.max);
    pace_ = Splat4({Pace(direction.x), Pace(direction.y), Pace(direction.z)});
  }

  Float4 Entry(const Vec3x4& min, const Vec3x4& max) const {
    const Vec3x4 first = Times(min - high_);
    const Vec3x4 second = Times(max - low_);
    const Float4 enter = kProbeShrink * Max(Max(Min(first.x, second.x), Min(first.y, second.y)),
                                            Max(Min(first.z, second.z), Float4{}));
    const Float4 leave =
        Min(Min(Max(first.x, second.x), Max(first.y, second.y)), Max(first.z, second.z));
    return Blend((enter <= leave) & (min.x <= max.x), enter, Splat4(kInfinity));
  }

 private:
  // Finite, so that no product is a NaN.
  static float Pace(double speed) {
    return std::fabs(speed) < 1e-20 ? 1e20F : 1 / static_cast<float>(speed);
  }
  Vec3x4 Times(const Vec3x4& gap) const {
    return {gap.x * pace_.x, gap.y * pace_.y, gap.z * pace_.z};
  }

  Vec3x4 low_, high_, pace_;
};

// The distance from a box that stays put.
class NearnessProbe {
 public:
  NearnessProbe(const WideVec& center, const Vec3& half) {
    const Aabb box = ProbeBox(center, half);
    low_ = Splat4(box.min);
    high_ = Splat4(box.max);
  }

  Float4 Entry(const Vec3x4& min, const Vec3x4& max) const {
    const Vec3x4 above = min - high_;
    const Vec3x4 below = low_ - max;
    const Vec3x4 gap = {Max(Max(above.x, below.x), Float4{}), Max(Max(above.y, below.y), Float4{}),
                        Max(Max(above.z, below.z), Float4{})};
    return kProbeShrink * Sqrt(Dot(gap, gap));
  }

 private:
  Vec3x4 low_, high_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_PROBES_H_
