// Vectors in double, for the few sums in which a 400 m edge meets a 1 cm one.
#ifndef TAUT_SOLVER_GEOMETRY_WIDE_VEC_H_
#define TAUT_SOLVER_GEOMETRY_WIDE_VEC_H_

#include <cmath>

#include "taut/types.h"

namespace taut {

struct WideVec {
  double x, y, z;
};

constexpr WideVec Widen(const Vec3& v) { return {v.x, v.y, v.z}; }
constexpr Vec3 Narrow(const WideVec& v) {
  return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
}

constexpr WideVec operator+(const WideVec& a, const WideVec& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
constexpr WideVec operator-(const WideVec& a, const WideVec& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
constexpr WideVec operator*(double s, const WideVec& a) { return {s * a.x, s * a.y, s * a.z}; }
constexpr double Dot(const WideVec& a, const WideVec& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
constexpr WideVec Cross(const WideVec& a, const WideVec& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline double Length(const WideVec& a) { return std::sqrt(Dot(a, a)); }
inline WideVec Normalized(const WideVec& a) { return (1 / Length(a)) * a; }

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_WIDE_VEC_H_
