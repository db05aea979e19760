// Rigid motions in double.
#ifndef TAUT_SOLVER_QUERIES_WIDE_FRAME_H_
#define TAUT_SOLVER_QUERIES_WIDE_FRAME_H_

#include <cmath>

#include "solver/geometry/wide_vec.h"

namespace taut {

struct WideFrame {
  WideVec origin = {0, 0, 0};
  WideVec x = {1, 0, 0}, y = {0, 1, 0}, z = {0, 0, 1};

  WideVec VectorOut(const WideVec& v) const { return v.x * x + v.y * y + v.z * z; }
  WideVec VectorIn(const WideVec& v) const { return {Dot(x, v), Dot(y, v), Dot(z, v)}; }
  WideVec PointOut(const WideVec& p) const { return origin + VectorOut(p); }
  WideVec PointIn(const WideVec& p) const { return VectorIn(p - origin); }
  WideFrame Out(const WideFrame& f) const {
    return {PointOut(f.origin), VectorOut(f.x), VectorOut(f.y), VectorOut(f.z)};
  }
  WideFrame In(const WideFrame& f) const {
    return {PointIn(f.origin), VectorIn(f.x), VectorIn(f.y), VectorIn(f.z)};
  }
};

// A quaternion of floats is not quite a unit one, so this divides by its squared length.
inline WideFrame FrameAt(const WideVec& origin, const Quat& q) {
  const WideVec v = {q.x, q.y, q.z};
  const double w = q.w;
  const WideVec s = (2 / (Dot(v, v) + w * w)) * v;
  return {origin,
          {1 - (s.y * v.y + s.z * v.z), s.x * v.y + s.z * w, s.x * v.z - s.y * w},
          {s.x * v.y - s.z * w, 1 - (s.x * v.x + s.z * v.z), s.y * v.z + s.x * w},
          {s.x * v.z + s.y * w, s.y * v.z - s.x * w, 1 - (s.x * v.x + s.y * v.y)}};
}

// A vector at right angles to `v`, and at least half as long.
inline WideVec Across(const WideVec& v) {
  return std::fabs(v.x) > std::fabs(v.z) ? WideVec{v.y, -v.x, 0} : WideVec{0, v.z, -v.y};
}

inline double SumOfMagnitudes(const WideVec& v) {
  return std::fabs(v.x) + std::fabs(v.y) + std::fabs(v.z);
}

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_WIDE_FRAME_H_
