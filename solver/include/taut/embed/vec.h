// Scalar vector maths. Only + - * / and square roots, which give the same bits everywhere.
#ifndef TAUT_EMBED_VEC_H_
#define TAUT_EMBED_VEC_H_

#include <cmath>
#include <limits>

#include "taut/types.h"

namespace taut {

inline constexpr float kPi = 3.14159265358979F;
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

// The one definition of min and max: the second argument wins a tie or a NaN.
constexpr float Min(float a, float b) { return a < b ? a : b; }
constexpr float Max(float a, float b) { return a > b ? a : b; }
constexpr float Clamp(float x, float low, float high) { return Min(Max(x, low), high); }

constexpr Vec3 operator+(const Vec3& a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
constexpr Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
constexpr Vec3 operator-(const Vec3& a) { return {-a.x, -a.y, -a.z}; }
constexpr Vec3 operator*(float s, const Vec3& a) { return {s * a.x, s * a.y, s * a.z}; }
constexpr Vec3& operator+=(Vec3& a, const Vec3& b) { return a = a + b; }
constexpr Vec3& operator-=(Vec3& a, const Vec3& b) { return a = a - b; }

constexpr float Dot(const Vec3& a, const Vec3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
constexpr Vec3 Cross(const Vec3& a, const Vec3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
constexpr float LengthSquared(const Vec3& a) { return Dot(a, a); }
inline float Length(const Vec3& a) { return std::sqrt(Dot(a, a)); }
inline Vec3 Normalized(const Vec3& a) { return (1 / Length(a)) * a; }

// Component by component.
constexpr Vec3 Splat(float s) { return {s, s, s}; }
constexpr Vec3 Scale(const Vec3& a, const Vec3& b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
constexpr Vec3 Min(const Vec3& a, const Vec3& b) {
  return {Min(a.x, b.x), Min(a.y, b.y), Min(a.z, b.z)};
}
constexpr Vec3 Max(const Vec3& a, const Vec3& b) {
  return {Max(a.x, b.x), Max(a.y, b.y), Max(a.z, b.z)};
}
inline Vec3 Abs(const Vec3& a) { return {std::fabs(a.x), std::fabs(a.y), std::fabs(a.z)}; }

constexpr float Component(const Vec3& a, int axis) {
  return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}
constexpr int LargestAxis(const Vec3& a) {
  return a.x >= a.y && a.x >= a.z ? 0 : a.y >= a.z ? 1 : 2;
}

// A unit vector at right angles to the unit vector `n`.
inline Vec3 Perpendicular(const Vec3& n) {
  return Normalized(std::fabs(n.x) > 0.6F ? Vec3{n.y, -n.x, 0} : Vec3{0, n.z, -n.y});
}

constexpr Position operator+(const Position& p, const Vec3& d) {
  return {p.x + d.x, p.y + d.y, p.z + d.z};
}
constexpr Position operator-(const Position& p, const Vec3& d) { return p + -d; }
constexpr Vec3 operator-(const Position& a, const Position& b) {
  return {static_cast<float>(a.x - b.x), static_cast<float>(a.y - b.y),
          static_cast<float>(a.z - b.z)};
}

constexpr Vec3 operator*(const Symmetric3& m, const Vec3& v) {
  return {m.xx * v.x + m.xy * v.y + m.xz * v.z, m.xy * v.x + m.yy * v.y + m.yz * v.z,
          m.xz * v.x + m.yz * v.y + m.zz * v.z};
}
constexpr Symmetric3 operator*(float s, const Symmetric3& m) {
  return {s * m.xx, s * m.yy, s * m.zz, s * m.xy, s * m.xz, s * m.yz};
}

}  // namespace taut

#endif  // TAUT_EMBED_VEC_H_
