// A probe tells how soon a query could meet what is in each of four boxes, or NaN or infinity for
// never. It allows for its own rounding and errs only on the low side, so pruning by it loses no
// hit.
#ifndef TAUT_SOLVER_QUERIES_PROBES_H_
#define TAUT_SOLVER_QUERIES_PROBES_H_

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstring>

#include "solver/core/float4.h"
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

// A view of four boxes as six rows: their least x, y and z, and then their greatest.
struct FourBoxes {
  Float4 Row(size_t row) const {
    Float4 lanes;
    std::memcpy(&lanes, static_cast<const std::byte*>(first) + row * stride, sizeof(lanes));
    return lanes;
  }

  const void* first;
  size_t stride = sizeof(Float4);  // bytes
};

inline Float4 EntryOf(const auto& probe, const Vec3x4& min, const Vec3x4& max) {
  const std::array rows = {min, max};
  return probe.Entry({rows.data()});
}

// A box that moves along a unit vector, or with a direction of zero stays put.
class SweepProbe {
 public:
  SweepProbe(const WideVec& center, const Vec3& half, const WideVec& direction) {
    const Aabb box = ProbeBox(center, half);
    axes_ = {Axis(0, direction.x, box.min.x, box.max.x), Axis(1, direction.y, box.min.y, box.max.y),
             Axis(2, direction.z, box.min.z, box.max.z)};
  }

  [[gnu::always_inline]] Float4 Entry(const FourBoxes& boxes) const {
    const auto& [x, y, z] = axes_;
    const Float4 enter = Max(Max(x.Enter(boxes), y.Enter(boxes)), Max(z.Enter(boxes), Float4{}));
    const Float4 leave = Min(Min(x.Leave(boxes), y.Leave(boxes)), z.Leave(boxes));
    return std::bit_cast<Float4>(std::bit_cast<Int4>(enter) | (enter > leave));
  }

 private:
  // The way that it moves says which side of a box it meets first. An empty box is never entered.
  class Axis {
   public:
    Axis() = default;
    Axis(size_t axis, double speed, float low, float high) {
      // Finite, so that no product is a NaN.
      const float pace = std::fabs(speed) < 1e-20 ? 1e20F : 1 / static_cast<float>(speed);
      const size_t backward = pace < 0 ? 1 : 0;
      const std::array ends = {low, high};
      near_row_ = axis + 3 * backward;
      far_row_ = axis + 3 - 3 * backward;
      front_ = Splat4(ends[1 - backward]);
      back_ = Splat4(ends[backward]);
      pace_ = Splat4(pace);
      early_pace_ = kProbeShrink * pace_;
    }

    Float4 Enter(const FourBoxes& boxes) const {
      return (boxes.Row(near_row_) - front_) * early_pace_;
    }
    Float4 Leave(const FourBoxes& boxes) const { return (boxes.Row(far_row_) - back_) * pace_; }

   private:
    Float4 front_, back_, pace_, early_pace_;
    size_t near_row_, far_row_;
  };

  std::array<Axis, 3> axes_;
};

// The distance from a box that stays put.
class NearnessProbe {
 public:
  NearnessProbe(const WideVec& center, const Vec3& half) {
    const Aabb box = ProbeBox(center, half);
    low_ = Splat4(box.min);
    high_ = Splat4(box.max);
  }

  Float4 Entry(const FourBoxes& boxes) const {
    const Vec3x4 above = Vec3x4{boxes.Row(0), boxes.Row(1), boxes.Row(2)} - high_;
    const Vec3x4 below = low_ - Vec3x4{boxes.Row(3), boxes.Row(4), boxes.Row(5)};
    const Vec3x4 gap = {Max(Max(above.x, below.x), Float4{}), Max(Max(above.y, below.y), Float4{}),
                        Max(Max(above.z, below.z), Float4{})};
    return kProbeShrink * Sqrt(Dot(gap, gap));
  }

 private:
  Vec3x4 low_, high_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_PROBES_H_
