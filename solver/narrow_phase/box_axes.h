// The separating axis test for two boxes, three axes at a time.
#ifndef TAUT_SOLVER_NARROW_PHASE_BOX_AXES_H_
#define TAUT_SOLVER_NARROW_PHASE_BOX_AXES_H_

#include <array>

#include "solver/geometry/float4.h"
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
        columns_{rotation_b.x, rotation_b.y, rotation_b.z},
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
    choice_ = {Kind::kFaceOfA, LargestLane(gaps_a_), LargestLane(gaps_b)};
    const float gap_a = gaps_a_[choice_.axis_a];
    const float gap_b = gaps_b[choice_.axis_b];
    ShapeDistance gap = {UnitAxis(choice_.axis_a), gap_a};
    if (gap_b + (prefer_b_ ? tie_ : -tie_) > gap_a) {
      choice_.kind = Kind::kFaceOfB;
      gap = {columns_[choice_.axis_b], gap_b};
    }
    if (Dot(gap.normal, center) < 0) gap.normal = -gap.normal;
    if (!reach.Excludes(gap.normal, gap.separation)) TryEdges(center, Max(gap_a, gap_b), gap);
    return gap;
  }

  // These describe the last Measure.
  const Choice& choice() const { return choice_; }
  Float4 gaps_a() const { return gaps_a_; }

  const Vec3& axis_of_b(int i) const { return columns_[i]; }
  static Vec3 UnitAxis(int i) {
    static constexpr std::array<Vec3, 3> kAxes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    return kAxes[i];
  }

 private:
  // Edges whose angle has a smaller squared sine add nothing to what the faces show.
  static constexpr float kParallel = 1e-6F;

  static Float4 Lanes(const Vec3& v) { return Float4{v.x, v.y, v.z, v.x}; }
  static Float4 Next(Float4 v) { return __builtin_shufflevector(v, v, 1, 2, 0, 1); }
  static Float4 Last(Float4 v) { return __builtin_shufflevector(v, v, 2, 0, 1, 2); }

  // The gaps along A's axis i crossed with each of B's. u and v are A's other two axes.
  Float4 EdgeGaps(Float4 row_u, Float4 row_v, Float4 span_i, float center_u, float center_v,
                  float half_u, float half_v) const {
    const Float4 half_b = Lanes(half_b_);
    const Float4 width = half_u * Abs(row_v) + half_v * Abs(row_u) + Next(half_b) * Last(span_i) +
                         Last(half_b) * Next(span_i);
    const Float4 sine_squared = row_u * row_u + row_v * row_v;
    const Float4 gaps = (Abs(center_v * row_u - center_u * row_v) - width) /
                        Sqrt(Max(sine_squared, Splat4(kParallel)));
    return sine_squared > kParallel ? gaps : Splat4(-kInfinity);
  }

  void TryEdges(const Vec3& c, float face_gap, ShapeDistance& gap) {
    const std::array<Float4, 3> gaps = {
        EdgeGaps(rows_.y, rows_.z, spans_.x, c.y, c.z, half_a_.y, half_a_.z),
        EdgeGaps(rows_.z, rows_.x, spans_.y, c.z, c.x, half_a_.z, half_a_.x),
        EdgeGaps(rows_.x, rows_.y, spans_.z, c.x, c.y, half_a_.x, half_a_.y)};
    const Float4 best = Max(gaps[0], Max(gaps[1], gaps[2]));
    if (LaneBits(best > face_gap + tie_) == 0) return;
    const int axis_b = LargestLane(best);
    const int axis_a = LargestAxis({gaps[0][axis_b], gaps[1][axis_b], gaps[2][axis_b]});
    choice_ = {Kind::kEdges, axis_a, axis_b};
    const Vec3 normal = Normalized(Cross(UnitAxis(axis_a), columns_[axis_b]));
    gap = {Dot(normal, c) < 0 ? -normal : normal, best[axis_b]};
  }

  Vec3 half_a_, half_b_;
  std::array<Vec3, 3> columns_;  // B's axes
  Vec3x4 rows_;                  // the same, one to a lane
  Vec3x4 spans_;                 // their absolute values
  float tie_;
  bool prefer_b_;
  Float4 widths_a_, widths_b_;  // the centres' distance along a face's normal when the boxes touch
  Float4 gaps_a_ = {};
  Choice choice_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_BOX_AXES_H_
