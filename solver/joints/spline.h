#ifndef TAUT_SOLVER_JOINTS_SPLINE_H_
#define TAUT_SOLVER_JOINTS_SPLINE_H_

#include <span>

#include "taut/embed/vec.h"

namespace taut {

// A smooth curve through points: cubic Hermite segments, whose tangents follow the chords. A place
// on it counts segments. Past the ends of an open one, it goes straight on.
class Spline {
 public:
  struct Sample {
    Vec3 point;
    Vec3 velocity, acceleration;  // by the place
  };

  // Its vectors run from `origin`.
  Spline(std::span<const Position> points, bool closed, const Position& origin)
      : points_(points), closed_(closed), origin_(origin) {}

  int segments() const { return static_cast<int>(points_.size()) - (closed_ ? 0 : 1); }
  Sample At(float place) const;
  // The place nearest the origin: of all, and of those around `guess`.
  float Nearest() const;
  float NearestTo(float guess) const;

 private:
  Vec3 Point(int index) const;
  Vec3 Direction(int index) const;

  std::span<const Position> points_;
  bool closed_;
  Position origin_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_JOINTS_SPLINE_H_
