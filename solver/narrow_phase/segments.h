#ifndef TAUT_SOLVER_NARROW_PHASE_SEGMENTS_H_
#define TAUT_SOLVER_NARROW_PHASE_SEGMENTS_H_

#include "taut/embed/vec.h"

namespace taut {

struct CenteredSegment {
  Vec3 center;
  Vec3 axis;  // unit
  float half_length = 0;

  Vec3 At(float place) const { return center + place * axis; }
  float PlaceNearest(const Vec3& point) const {
    return Clamp(Dot(point - center, axis), -half_length, half_length);
  }
  Vec3 Nearest(const Vec3& point) const { return At(PlaceNearest(point)); }
};

struct SegmentPlaces {
  float a, b;
};

// Where the two come nearest: the nearest place on A's line, clamped, then each in turn given the
// other. For parallel segments any start will do.
inline SegmentPlaces NearestPlaces(const CenteredSegment& a, const CenteredSegment& b) {
  const Vec3 between = b.center - a.center;
  const float cosine = Dot(a.axis, b.axis);
  const float along_a = Dot(between, a.axis);
  const float along_b = Dot(between, b.axis);
  // Unlike 1 - cosine^2, the cross product keeps its precision at small angles.
  const Vec3 across = Cross(a.axis, b.axis);
  const float on_line = Dot(Cross(between, b.axis), across) / Max(LengthSquared(across), 1e-14F);
  const float start = Clamp(on_line, -a.half_length, a.half_length);
  const float on_b = Clamp(start * cosine - along_b, -b.half_length, b.half_length);
  return {Clamp(on_b * cosine + along_a, -a.half_length, a.half_length), on_b};
}

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_SEGMENTS_H_
