#ifndef TAUT_EMBED_ROTATION_H_
#define TAUT_EMBED_ROTATION_H_

#include <cmath>

#include "taut/embed/vec.h"

namespace taut {

constexpr Vec3 VectorPart(const Quat& q) { return {q.x, q.y, q.z}; }
constexpr Quat Conjugate(const Quat& q) { return {-q.x, -q.y, -q.z, q.w}; }

// The rotation b, then a.
constexpr Quat operator*(const Quat& a, const Quat& b) {
  const Vec3 u = VectorPart(a);
  const Vec3 v = VectorPart(b);
  const Vec3 r = a.w * v + b.w * u + Cross(u, v);
  return {r.x, r.y, r.z, a.w * b.w - Dot(u, v)};
}

inline Quat Normalized(const Quat& q) {
  const float s = 1 / std::sqrt(LengthSquared(VectorPart(q)) + q.w * q.w);
  return {s * q.x, s * q.y, s * q.z, s * q.w};
}

constexpr Vec3 Rotate(const Quat& q, const Vec3& v) {
  const Vec3 t = 2 * Cross(VectorPart(q), v);
  return v + q.w * t + Cross(VectorPart(q), t);
}
constexpr Vec3 Unrotate(const Quat& q, const Vec3& v) { return Rotate(Conjugate(q), v); }

// A rotation as its three columns: cheaper than a quaternion for more than two vectors.
struct Mat3 {
  Vec3 x = {1, 0, 0}, y = {0, 1, 0}, z = {0, 0, 1};
};

constexpr Mat3 ToMatrix(const Quat& q) {
  const float x = 2 * q.x;
  const float y = 2 * q.y;
  const float z = 2 * q.z;
  return {{1 - (y * q.y + z * q.z), x * q.y + z * q.w, x * q.z - y * q.w},
          {x * q.y - z * q.w, 1 - (x * q.x + z * q.z), y * q.z + x * q.w},
          {x * q.z + y * q.w, y * q.z - x * q.w, 1 - (x * q.x + y * q.y)}};
}
constexpr Vec3 Rotate(const Mat3& m, const Vec3& v) { return v.x * m.x + v.y * m.y + v.z * m.z; }
constexpr Vec3 Unrotate(const Mat3& m, const Vec3& v) {
  return {Dot(m.x, v), Dot(m.y, v), Dot(m.z, v)};
}

// The rotation by |v| radians about v.
Quat FromRotationVector(const Vec3& v);
// Its inverse, by the shorter way round.
Vec3 ToRotationVector(const Quat& q);
// The shortest arc from X to a direction. That to -X is a half turn about Y.
Quat TowardsDirection(const Vec3& direction);

}  // namespace taut

#endif  // TAUT_EMBED_ROTATION_H_
