// The separating axis test for two boxes, three axes at a time.
#ifndef TAUT_SOLVER_NARROW_PHASE_BOX_AXES_H_
#define TAUT_SOLVER_NARROW_PHASE_BOX_AXES_H_

#include <array>
#include <cmath>

#include "solver/core/float4.h"
#include "solver/narrow_phase/approach.h"

namespace taut {

// Vectors run along A's axes. Lane 3 of a Float4 is spare.
class BoxAxes {
 public:
  enum class Kind : uint8_t { kFaceOfA, kFaceOfB, kEdges };
  struct Choice {
    Kind kind = Kind::kFaceOfA;
    int axis_a = 0, axis_b = 0;  // the face's normal, or the two edges
  };

  // `tie` is how much better an axis must be to win over a face, or over the face last used.
  BoxAxes(const Vec3& half_a, const Vec3& half_b, const Mat3& rotation_b, float tie, bool prefer_b)
      : half_a_(half_a),
        half_b_(half_b),
        rows_(Gather4(rotation_b.x, rotation_b.y, rotation_b.z, rotation_b.x)),
        spans_{Abs(rows_.x), Abs(rows_.y), Abs(rows_.z)},
        tie_(tie),
        prefer_b_(prefer_b) {
    const Vec3 reach_of_b =
        half_b.x * Abs(rotation_b.x) + half_b.y * Abs(rotation_b.y) + half_b.z * Abs(rotation_b.z);
    widths_a_ = Lanes(half_a + reach_of_b);
    widths_b_ = Lanes(half_b) + Dot(spans_, half_a);
  }

  // The best axis with B's centre at `center`. It may stop at one that `reach` excludes.
  ShapeDistance Measure(const Vec3& center, const ContactReach& reach) {
    gaps_a_ = Abs(Lanes(center)) - widths_a_;
    const Float4 gaps_b = Abs(Dot(rows_, center)) - widths_b_;
    const int axis_a = LargestLane(gaps_a_), axis_b = LargestLane(gaps_b);
    const float gap_a = MaxAcross(gaps_a_)[0], gap_b = MaxAcross(gaps_b)[0];
    const bool on_b = gap_b + (prefer_b_ ? tie_ : -tie_) > gap_a;
    choice_ = {on_b ? Kind::kFaceOfB : Kind::kFaceOfA, axis_a, axis_b};
    // Which box has the face is too hard to predict to branch on.
    const Vec3x4& axes = *std::array<const Vec3x4*, 2>{&kUnitAxes, &rows_}[on_b];
    Vec3 normal = Facing(LaneOf(axes, std::array{axis_a, axis_b}[on_b]), center);
    float separation = std::array{gap_a, gap_b}[on_b];
    if (!reach.Excludes(normal, separation) && TryEdges(center, Max(gap_a, gap_b), separation))
      normal =
          Facing(Normalized(Cross(UnitAxis(choice_.axis_a), axis_of_b(choice_.axis_b))), center);
    return {{normal.x, normal.y, normal.z}, separation};
  }

  // These describe the last Measure.
  const Choice& choice() const { return choice_; }
  Float4 gaps_a() const { return gaps_a_; }

  Vec3 axis_of_b(int i) const { return LaneOf(rows_, i); }
  static Vec3 UnitAxis(int i) { return LaneOf(kUnitAxes, i); }

 private:
  // Edges whose angle has a smaller squared sine add nothing to what the faces show.
  static constexpr float kParallel = 1e-6F;

  static constexpr Vec3x4 kUnitAxes = {{1, 0, 0, 1}, {0, 1, 0, 0}, {0, 0, 1, 0}};

  static Vec3 Facing(const Vec3& axis, const Vec3& center) {
    return std::copysign(1.0F, Dot(axis, center)) * axis;
  }
  static Float4 Lanes(const Vec3& v) { return Float4{v.x, v.y, v.z, v.x}; }
  static Float4 Next(Float4 v) { return Shuffle<1, 2, 0, 1>(v); }
  static Float4 Last(Float4 v) { return Shuffle<2, 0, 1, 2>(v); }

  // The gaps along A's axis i crossed with each of B's. u and v are A's other two axes.
  Float4 EdgeGaps(Float4 row_u, Float4 row_v, Float4 span_i, float center_u, float center_v,
                  float half_u, float half_v) const {
    const Float4 half_b = Lanes(half_b_);
    const Float4 width = half_u * Abs(row_v) + half_v * Abs(row_u) + Next(half_b) * Last(span_i) +
                         Last(half_b) * Next(span_i);
    const Float4 sine_squared = row_u * row_u + row_v * row_v;
    const Float4 gaps = (Abs(center_v * row_u - center_u * row_v) - width) /
                        Sqrt(Max(sine_squared, Splat4(kParallel)));
    return Blend(sine_squared > kParallel, gaps, Splat4(-kInfinity));
  }

  // Returns whether they do better than the faces, and then sets `separation`.
  bool TryEdges(const Vec3& c, float face_gap, float& separation) {
    const std::array<Float4, 3> gaps = {
        EdgeGaps(rows_.y, rows_.z, spans_.x, c.y, c.z, half_a_.y, half_a_.z),
        EdgeGaps(rows_.z, rows_.x, spans_.y, c.z, c.x, half_a_.z, half_a_.x),
        EdgeGaps(rows_.x, rows_.y, spans_.z, c.x, c.y, half_a_.x, half_a_.y)};
    const Float4 best = Max(gaps[0], Max(gaps[1], gaps[2]));
    if (LaneBits(best > face_gap + tie_) == 0) return false;
    const int axis_b = LargestLane(best);
    const int axis_a =
        LargestLane(Float4{gaps[0][axis_b], gaps[1][axis_b], gaps[2][axis_b], -kInfinity});
    choice_ = {Kind::kEdges, axis_a, axis_b};
    separation = best[axis_b];
    return true;
  }

  Vec3 half_a_, half_b_;
  Vec3x4 rows_;   // B's axes, one to a lane
  Vec3x4 spans_;  // their absolute values
  float tie_;
  bool prefer_b_;
  Float4 widths_a_, widths_b_;  // the centres' distance along a face's normal when the boxes touch
  Float4 gaps_a_ = {};
  Choice choice_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_BOX_AXES_H_
