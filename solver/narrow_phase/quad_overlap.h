// Where two faces of up to four corners overlap, seen along a direction. One lane takes each side,
// so unlike a chain of clips it has no branch to mispredict.
#ifndef TAUT_SOLVER_NARROW_PHASE_QUAD_OVERLAP_H_
#define TAUT_SOLVER_NARROW_PHASE_QUAD_OVERLAP_H_

#include <array>
#include <bit>

#include "solver/core/float4.h"

namespace taut {

struct Quad {
  Vec3x4 corners;  // as in Polytope::quads
  Vec3 normal;
  float alignment;  // the cosine between `normal` and the way to the other face
  int count;
};

// The overlap's corners are where each side of `other` enters and leaves the base, and the base's
// corners within `other`.
class QuadOverlap {
 public:
  // `up` leads from the base, which is widened by `rim`. Corners higher than `limit` are left out.
  QuadOverlap(const Quad& base, const Quad& other, const Vec3& up, float rim, float limit) {
    const Vec3x4 origin = Splat4(LaneOf(base.corners, 0));
    const Vec3x4 outward = Cross(Next(base.corners) - base.corners, Splat4(up));
    const Float4 offsets =
        Dot(outward, base.corners) + rim * (Abs(outward.x) + Abs(outward.y) + Abs(outward.z));
    const Vec3x4 steps = Next(other.corners) - other.corners;
    const Vec3x4 inward = Cross(steps, Splat4(up));
    const Float4 inward_offsets = Dot(inward, other.corners);

    Float4 enter = Splat4(0);
    Float4 leave = Splat4(1);
    Float4 within = Splat4(0);
#pragma GCC unroll 4
    for (int side = 0; side < 4; ++side) {
      const Float4 from = Dot(other.corners, LaneOf(outward, side)) - offsets[side];
      const Float4 to = Next(from);
      const Float4 crossing = Blend((from > 0) != (to > 0), from / (from - to), Splat4(2));
      enter = Blend(from > 0, Max(crossing, enter), enter);
      leave = Blend(to > 0, Min(crossing, leave), leave);
      within = Min(Dot(base.corners, LaneOf(inward, side)) - inward_offsets[side], within);
    }

    const Float4 heights = Dot(other.corners - origin, base.normal) / base.alignment;
    const Float4 rises = Next(heights) - heights;
    const Float4 base_heights = Dot(base.corners - Splat4(LaneOf(other.corners, 0)), other.normal) /
                                Max(other.alignment, kLeastAlignment);
    corners_ = {other.corners + enter * steps, other.corners + leave * steps,
                base.corners + base_heights * Splat4(up)};
    heights_ = {heights + enter * rises, heights + leave * rises, base_heights};

    const unsigned sides = LaneBits(enter <= leave) & ((1U << other.count) - 1);
    const unsigned covered = other.alignment > kLeastAlignment ? (1U << base.count) - 1 : 0;
    // A segment's second side is its first, run backwards, so its entries say it all.
    const unsigned exits = other.count > 2 ? LaneBits(leave < 1) : 0;
    wanted_ = (sides & LaneBits(heights_[0] <= limit)) |
              (sides & exits & LaneBits(heights_[1] <= limit)) << 4 |
              (covered & LaneBits((within >= 0) & (base_heights <= limit))) << 8;
  }

  // Calls visit(corner, height) with each corner on `other` and its height over the base.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (unsigned bits = wanted_; bits != 0; bits &= bits - 1) {
      const unsigned bit = std::countr_zero(bits);
      visit(LaneOf(corners_[bit / 4], bit % 4), heights_[bit / 4][bit % 4]);
    }
  }

 private:
  // A steeper face has next to no shadow for the base's corners to lie in.
  static constexpr float kLeastAlignment = 0.05F;

  static Float4 Next(Float4 v) { return Shuffle<1, 2, 3, 0>(v); }
  static Vec3x4 Next(const Vec3x4& v) { return {Next(v.x), Next(v.y), Next(v.z)}; }

  std::array<Vec3x4, 3> corners_;
  std::array<Float4, 3> heights_;
  unsigned wanted_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_QUAD_OVERLAP_H_
