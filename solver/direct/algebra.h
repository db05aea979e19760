// Small vectors and matrices of doubles. Every sum is taken in one fixed order.
#ifndef TAUT_SOLVER_DIRECT_ALGEBRA_H_
#define TAUT_SOLVER_DIRECT_ALGEBRA_H_

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <limits>

#include "solver/core/short_vector.h"
#include "taut/embed/vec.h"

namespace taut {

inline constexpr double kUnbounded = std::numeric_limits<double>::infinity();

using Triple = Eigen::Vector3d;
using Matrix3 = Eigen::Matrix3d;

inline Triple Widened(const Vec3& v) { return {v.x, v.y, v.z}; }
inline Vec3 Narrowed(const Triple& v) {
  return {static_cast<float>(v.x()), static_cast<float>(v.y()), static_cast<float>(v.z())};
}
// For what goes back into the state, as FiniteOrZero does for lanes.
inline float Storable(double x) {
  const double size = std::fabs(x);
  return size >= 1e-15 && size < 3e38 ? static_cast<float>(x) : 0;
}
inline Vec3 Storable(const Triple& v) {
  return {Storable(v.x()), Storable(v.y()), Storable(v.z())};
}

inline Matrix3 Widened(const Symmetric3& m) {
  return (Matrix3() << m.xx, m.xy, m.xz, m.xy, m.yy, m.yz, m.xz, m.yz, m.zz).finished();
}

// Of a matrix that is positive definite but for rounding, through L D L^T.
inline Matrix3 InverseOfDefinite(const Matrix3& m) {
  const auto inverse_pivot = [](double pivot, double diagonal) {
    return 1 / (pivot > 1e-9 * diagonal ? pivot : 1e-9 * diagonal);
  };
  const double dx = 1 / m(0, 0);
  const double lyx = m(0, 1) * dx;
  const double lzx = m(0, 2) * dx;
  const double dy = inverse_pivot(m(1, 1) - lyx * m(0, 1), m(1, 1));
  const double coupling = m(1, 2) - lyx * m(0, 2);
  const double lzy = coupling * dy;
  const double dz = inverse_pivot(m(2, 2) - lzx * m(0, 2) - lzy * coupling, m(2, 2));
  const double corner = lyx * lzy - lzx;
  const double xz = corner * dz;
  const double yz = -lzy * dz;
  const double xy = -(lzy * xz + lyx * dy);
  return (Matrix3() << dx + lyx * dy * lyx + corner * xz, xy, xz, xy, dy - lzy * yz, yz, xz, yz, dz)
      .finished();
}

// A body's linear component, then its angular one. Pairs of doubles fit every CPU's vector
// registers.
struct Vec6 {
  static Vec6 Of(const Triple& linear, const Triple& angular) {
    return {Double2{linear.x(), linear.y()}, Double2{linear.z(), angular.x()},
            Double2{angular.y(), angular.z()}};
  }
  static Vec6 Of(const Vec3& linear, const Vec3& angular) {
    return Of(Widened(linear), Widened(angular));
  }

  double operator[](int i) const { return i < 2 ? front[i] : i < 4 ? middle[i - 2] : back[i - 4]; }
  Triple linear() const { return {front[0], front[1], middle[0]}; }
  Triple angular() const { return {middle[1], back[0], back[1]}; }

  Double2 front = {}, middle = {}, back = {};
};

inline Vec6 operator+(const Vec6& a, const Vec6& b) {
  return {a.front + b.front, a.middle + b.middle, a.back + b.back};
}
inline Vec6 operator-(const Vec6& a, const Vec6& b) {
  return {a.front - b.front, a.middle - b.middle, a.back - b.back};
}
inline Vec6 operator*(double s, const Vec6& a) { return {s * a.front, s * a.middle, s * a.back}; }
inline Vec6& operator+=(Vec6& a, const Vec6& b) { return a = a + b; }
inline Vec6& operator-=(Vec6& a, const Vec6& b) { return a = a - b; }

inline double Dot(const Vec6& a, const Vec6& b) {
  const Double2 sum = a.front * b.front + a.middle * b.middle + a.back * b.back;
  return sum[0] + sum[1];
}

// By rows.
using Matrix6 = std::array<Vec6, 6>;

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_ALGEBRA_H_
