// libm's trigonometry differs between CPUs, so these use series in double precision.
#include "taut/embed/rotation.h"

#include <cmath>

namespace taut {
namespace {

struct SinCos {
  double sin, cos;
};

// Halves the angle until the Taylor series is exact to 1e-10, then doubles it back.
SinCos SineAndCosine(double angle) {
  int halvings = 0;
  for (; angle > 0.125 && halvings < 64; ++halvings) angle /= 2;
  const double x2 = angle * angle;
  SinCos result = {angle * (1 - x2 * (1.0 / 6 - x2 * (1.0 / 120 - x2 * (1.0 / 5040)))),
                   1 - x2 * (0.5 - x2 * (1.0 / 24 - x2 * (1.0 / 720)))};
  for (; halvings > 0; --halvings) {
    result = {2 * result.sin * result.cos, 1 - 2 * result.sin * result.sin};
  }
  return result;
}

// The angle of (x, y) for x, y >= 0. Adding its length to x halves a vector's angle.
double FirstQuadrantAngle(double y, double x) {
  for (int halving = 0; halving < 4; ++halving) x += std::sqrt(x * x + y * y);
  const double t = y / x;
  const double t2 = t * t;
  return 16 * t * (1 - t2 * (1.0 / 3 - t2 * (1.0 / 5 - t2 / 7)));
}

}  // namespace

Quat FromRotationVector(const Vec3& v) {
  // What a tick turns most bodies by needs no square root and no division. These series in the
  // square of half the angle are exact to 1e-8.
  if (const float x = LengthSquared(v) / 4; x < 0.25F) {
    const float x2 = x * x;
    const float sine =
        1 + x * ((x * (1.0F / 120) - 1.0F / 6) + x2 * (x * (1.0F / 362880) - 1.0F / 5040));
    const float cosine =
        1 + x * ((x * (1.0F / 24) - 0.5F) + x2 * (x * (1.0F / 40320) - 1.0F / 720));
    const Vec3 u = sine / 2 * v;
    return {u.x, u.y, u.z, cosine};
  }
  const double angle = Length(v);
  const SinCos half = SineAndCosine(angle / 2);
  const Vec3 u = static_cast<float>(half.sin / angle) * v;
  return {u.x, u.y, u.z, static_cast<float>(half.cos)};
}

Vec3 ToRotationVector(const Quat& q) {
  const Vec3 u = q.w < 0 ? -VectorPart(q) : VectorPart(q);
  const double sine = Length(u);
  if (sine == 0) return {};
  return static_cast<float>(2 * FirstQuadrantAngle(sine, std::fabs(q.w)) / sine) * u;
}

Quat TowardsDirection(const Vec3& direction) {
  const Vec3 to = Normalized(direction);
  const float side = to.y * to.y + to.z * to.z;
  if (to.x < 0 && side < 1e-12F) return {0, 1, 0, 0};
  // 1 + x would cancel near -X.
  return Normalized(Quat{0, -to.z, to.y, to.x >= 0 ? 1 + to.x : side / (1 - to.x)});
}

}  // namespace taut
