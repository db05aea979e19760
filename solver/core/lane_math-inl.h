// Vectors, rotations and matrices with one in each lane.
#include "taut/embed/vec.h"

#if defined(TAUT_SOLVER_CORE_LANE_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_CORE_LANE_MATH_INL_H_
#undef TAUT_SOLVER_CORE_LANE_MATH_INL_H_
#else
#define TAUT_SOLVER_CORE_LANE_MATH_INL_H_
#endif

#include "solver/core/gather-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

struct Lane3 {
  Real x, y, z;
};

struct LaneQuat {
  Lane3 v;
  Real w;
};

struct LaneSymmetric {
  Real xx, yy, zz, xy, xz, yz;
};

// The columns of a rotation.
struct LaneAxes {
  Lane3 x, y, z;
};

HWY_INLINE Lane3 All(const Vec3& v) { return {All(v.x), All(v.y), All(v.z)}; }
HWY_INLINE Lane3 Zero3() { return {All(0), All(0), All(0)}; }
HWY_INLINE Lane3 ToVector(const Quad& quad) { return {quad[0], quad[1], quad[2]}; }
HWY_INLINE LaneQuat ToQuat(const Quad& quad) { return {ToVector(quad), quad[3]}; }
// The fourth float is padding.
HWY_INLINE Quad ToQuad(const Lane3& v) { return {v.x, v.y, v.z, v.z}; }
HWY_INLINE Quad ToQuad(const LaneQuat& q) { return {q.v.x, q.v.y, q.v.z, q.w}; }

HWY_INLINE Lane3 operator+(const Lane3& a, const Lane3& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
HWY_INLINE Lane3 operator-(const Lane3& a, const Lane3& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
HWY_INLINE Lane3 operator-(const Lane3& a) { return {hn::Neg(a.x), hn::Neg(a.y), hn::Neg(a.z)}; }
HWY_INLINE Lane3 operator*(Real s, const Lane3& a) { return {s * a.x, s * a.y, s * a.z}; }

// s * a + b and b - s * a.
HWY_INLINE Lane3 Mad(Real s, const Lane3& a, const Lane3& b) {
  return {Mad(s, a.x, b.x), Mad(s, a.y, b.y), Mad(s, a.z, b.z)};
}
HWY_INLINE Lane3 Nmad(Real s, const Lane3& a, const Lane3& b) {
  return {Nmad(s, a.x, b.x), Nmad(s, a.y, b.y), Nmad(s, a.z, b.z)};
}
HWY_INLINE Lane3 Select(Mask mask, const Lane3& yes, const Lane3& no) {
  return {Select(mask, yes.x, no.x), Select(mask, yes.y, no.y), Select(mask, yes.z, no.z)};
}
HWY_INLINE Lane3 FlushedToZero(const Lane3& a) {
  return {FlushedToZero(a.x), FlushedToZero(a.y), FlushedToZero(a.z)};
}
HWY_INLINE Lane3 FiniteOrZero(const Lane3& a) {
  return {FiniteOrZero(a.x), FiniteOrZero(a.y), FiniteOrZero(a.z)};
}

HWY_INLINE Real Dot(const Lane3& a, const Lane3& b) {
  return Mad(a.z, b.z, Mad(a.y, b.y, a.x * b.x));
}
HWY_INLINE Lane3 Cross(const Lane3& a, const Lane3& b) {
  return {Nmad(a.z, b.y, a.y * b.z), Nmad(a.x, b.z, a.z * b.x), Nmad(a.y, b.x, a.x * b.y)};
}
// c + a x b.
HWY_INLINE Lane3 AddCross(const Lane3& c, const Lane3& a, const Lane3& b) {
  return {Nmad(a.z, b.y, Mad(a.y, b.z, c.x)), Nmad(a.x, b.z, Mad(a.z, b.x, c.y)),
          Nmad(a.y, b.x, Mad(a.x, b.y, c.z))};
}

struct SpilledVectors {
  Vec3 operator[](size_t lane) const { return {x[lane], y[lane], z[lane]}; }
  LaneValues x, y, z;
};
HWY_INLINE SpilledVectors Spill(const Lane3& v) { return {Spill(v.x), Spill(v.y), Spill(v.z)}; }

HWY_INLINE LaneQuat Conjugate(const LaneQuat& q) { return {-q.v, q.w}; }
HWY_INLINE LaneQuat operator*(const LaneQuat& a, const LaneQuat& b) {
  return {AddCross(Mad(a.w, b.v, b.w * a.v), a.v, b.v), a.w * b.w - Dot(a.v, b.v)};
}
HWY_INLINE Lane3 Rotate(const LaneQuat& q, const Lane3& v) {
  const Lane3 t = Cross(q.v, v + v);
  return AddCross(Mad(q.w, t, v), q.v, t);
}

HWY_INLINE LaneAxes ToAxes(const LaneQuat& q) {
  const Lane3 t = q.v + q.v;
  const Lane3 tw = q.w * t;
  const Real one = All(1);
  return {{Nmad(t.y, q.v.y, Nmad(t.z, q.v.z, one)), Mad(t.x, q.v.y, tw.z), t.x * q.v.z - tw.y},
          {t.x * q.v.y - tw.z, Nmad(t.x, q.v.x, Nmad(t.z, q.v.z, one)), Mad(t.y, q.v.z, tw.x)},
          {Mad(t.x, q.v.z, tw.y), t.y * q.v.z - tw.x, Nmad(t.x, q.v.x, Nmad(t.y, q.v.y, one))}};
}
HWY_INLINE Lane3 Rotate(const LaneAxes& m, const Lane3& v) {
  return Mad(v.z, m.z, Mad(v.y, m.y, v.x * m.x));
}
HWY_INLINE Lane3 Unrotate(const LaneAxes& m, const Lane3& v) {
  return {Dot(m.x, v), Dot(m.y, v), Dot(m.z, v)};
}

HWY_INLINE LaneAxes Columns(const LaneSymmetric& m) {
  return {{m.xx, m.xy, m.xz}, {m.xy, m.yy, m.yz}, {m.xz, m.yz, m.zz}};
}
HWY_INLINE Lane3 operator*(const LaneSymmetric& m, const Lane3& v) { return Rotate(Columns(m), v); }
// a + m v and a - m v.
HWY_INLINE Lane3 Mad(const LaneSymmetric& m, const Lane3& v, const Lane3& a) {
  const LaneAxes c = Columns(m);
  return Mad(v.z, c.z, Mad(v.y, c.y, Mad(v.x, c.x, a)));
}
HWY_INLINE Lane3 Nmad(const LaneSymmetric& m, const Lane3& v, const Lane3& a) {
  const LaneAxes c = Columns(m);
  return Nmad(v.z, c.z, Nmad(v.y, c.y, Nmad(v.x, c.x, a)));
}
HWY_INLINE LaneSymmetric operator+(const LaneSymmetric& a, const LaneSymmetric& b) {
  return {a.xx + b.xx, a.yy + b.yy, a.zz + b.zz, a.xy + b.xy, a.xz + b.xz, a.yz + b.yz};
}

// The inverse of a pivot of an L D L^T factorisation, which rounding may have made too small.
HWY_INLINE Real InversePivot(Real pivot, Real diagonal) {
  return InverseOrZero(Greater(pivot, All(1e-6F) * diagonal));
}

// Of a positive definite matrix, through L D L^T: a determinant would overflow at extreme masses.
HWY_INLINE LaneSymmetric Inverse(const LaneSymmetric& m) {
  const Real dx = InverseOrZero(m.xx);
  const Real lyx = m.xy * dx;
  const Real lzx = m.xz * dx;
  const Real dy = InversePivot(Nmad(lyx, m.xy, m.yy), m.yy);
  const Real yz = Nmad(lyx, m.xz, m.yz);
  const Real lzy = yz * dy;
  const Real dz = InversePivot(Nmad(lzy, yz, Nmad(lzx, m.xz, m.zz)), m.zz);
  const Real corner = lyx * lzy - lzx;  // of the inverse of L
  const Real xz = corner * dz;
  const Real minus_yz = lzy * dz;
  const Real minus_xy = Mad(lzy, xz, lyx * dy);
  return {.xx = Mad(corner, xz, Mad(lyx * dy, lyx, dx)),
          .yy = Mad(lzy, minus_yz, dy),
          .zz = dz,
          .xy = hn::Neg(minus_xy),
          .xz = xz,
          .yz = hn::Neg(minus_yz)};
}

// The angle of (x, y), to 3e-7. It folds the plane into a sixteenth, where the Taylor series will
// do.
HWY_INLINE Real Atan2(Real y, Real x) {
  const Real low = Lesser(hn::Abs(x), hn::Abs(y));
  const Real high = Greater(hn::Abs(x), hn::Abs(y));
  const Mask turned = low > All(0.41421356F) * high;  // past pi / 8
  const Real t =
      Select(turned, low - high, low) / Greater(Select(turned, low + high, high), All(1e-30F));
  const Real t2 = t * t;
  Real series = All(1.0F / 13);
  for (const float term : {1.0F / 11, 1.0F / 9, 1.0F / 7, 1.0F / 5, 1.0F / 3, 1.0F}) {
    series = Nmad(series, t2, All(term));
  }
  Real angle = Mad(series, t, Select(turned, All(kPi / 4), All(0)));
  angle = Select(hn::Abs(y) > hn::Abs(x), All(kPi / 2) - angle, angle);
  angle = Select(x < All(0), All(kPi) - angle, angle);
  return Select(y < All(0), hn::Neg(angle), angle);
}

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_CORE_LANE_MATH_INL_H_
