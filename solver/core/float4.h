// Geometry on four floats side by side.
#ifndef TAUT_SOLVER_CORE_FLOAT4_H_
#define TAUT_SOLVER_CORE_FLOAT4_H_

#include <bit>
#include <cmath>
#include <cstdint>

#if defined(__SSE2__)
#include <xmmintrin.h>
#elif defined(__wasm_simd128__)
#include <wasm_simd128.h>
#endif

#include "solver/core/short_vector.h"
#include "taut/embed/aabb.h"
#include "taut/embed/rotation.h"

namespace taut {

inline Float4 Splat4(float x) { return Float4{x, x, x, x}; }
#if defined(__SSE2__)
// g++ does not always see that the other form is these.
inline Float4 Min(Float4 a, Float4 b) {
  return std::bit_cast<Float4>(_mm_min_ps(std::bit_cast<__m128>(a), std::bit_cast<__m128>(b)));
}
inline Float4 Max(Float4 a, Float4 b) {
  return std::bit_cast<Float4>(_mm_max_ps(std::bit_cast<__m128>(a), std::bit_cast<__m128>(b)));
}
#else
inline Float4 Min(Float4 a, Float4 b) { return Blend(a < b, a, b); }
inline Float4 Max(Float4 a, Float4 b) { return Blend(a > b, a, b); }
#endif
inline Float4 Abs(Float4 a) { return std::bit_cast<Float4>(std::bit_cast<Int4>(a) & INT32_MAX); }

inline Float4 Sqrt(Float4 a) {
#if defined(__SSE2__)
  return std::bit_cast<Float4>(_mm_sqrt_ps(std::bit_cast<__m128>(a)));
#elif defined(__wasm_simd128__)
  return std::bit_cast<Float4>(wasm_f32x4_sqrt(std::bit_cast<v128_t>(a)));
#else
  return Float4{std::sqrt(a[0]), std::sqrt(a[1]), std::sqrt(a[2]), std::sqrt(a[3])};
#endif
}

// Bit i is set if the comparison held in lane i.
inline unsigned LaneBits(Int4 mask) {
#if defined(__SSE2__)
  return _mm_movemask_ps(std::bit_cast<__m128>(mask));
#elif defined(__wasm_simd128__)
  return wasm_i32x4_bitmask(std::bit_cast<v128_t>(mask));
#else
  const Int4 bits = mask & Int4{1, 2, 4, 8};
  return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

// The extreme of the four, in every lane.
inline Float4 MaxAcross(Float4 a) {
  a = Max(a, Shuffle<2, 3, 0, 1>(a));
  return Max(a, Shuffle<1, 0, 3, 2>(a));
}
inline Float4 MinAcross(Float4 a) {
  a = Min(a, Shuffle<2, 3, 0, 1>(a));
  return Min(a, Shuffle<1, 0, 3, 2>(a));
}

inline float SumOfThree(Float4 a) { return a[0] + a[1] + a[2]; }

// The first of the lanes that hold the largest value.
inline int LargestLane(Float4 a) { return std::countr_zero(LaneBits(a == MaxAcross(a)) | 16U) & 3; }

// As v == Vec3{}, with one branch in place of six.
inline bool IsZero(const Vec3& v) {
  const auto bits = [](float x) { return std::bit_cast<uint32_t>(x); };
  return (bits(v.x) | bits(v.y) | bits(v.z)) << 1 == 0;
}

// Four vectors. Unlike Vec3 it starts uninitialised, so that arrays of it cost nothing to declare.
struct Vec3x4 {
  Float4 x, y, z;
};

inline Vec3x4 Splat4(const Vec3& v) { return {Splat4(v.x), Splat4(v.y), Splat4(v.z)}; }
inline Vec3x4 Gather4(const Vec3& a, const Vec3& b, const Vec3& c, const Vec3& d) {
  return {Float4{a.x, b.x, c.x, d.x}, Float4{a.y, b.y, c.y, d.y}, Float4{a.z, b.z, c.z, d.z}};
}
inline Vec3 LaneOf(const Vec3x4& v, int lane) { return {v.x[lane], v.y[lane], v.z[lane]}; }
inline void SetLane(Vec3x4& v, int lane, const Vec3& value) {
  v.x[lane] = value.x;
  v.y[lane] = value.y;
  v.z[lane] = value.z;
}

inline Vec3x4 operator+(const Vec3x4& a, const Vec3x4& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
inline Vec3x4 operator-(const Vec3x4& a, const Vec3x4& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
inline Vec3x4 operator*(Float4 s, const Vec3x4& a) { return {s * a.x, s * a.y, s * a.z}; }
inline Float4 Dot(const Vec3x4& a, const Vec3x4& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Float4 Dot(const Vec3x4& a, const Vec3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vec3x4 Cross(const Vec3x4& a, const Vec3x4& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline Vec3x4 Rotate(const Mat3& m, const Vec3x4& v) {
  return {v.x * m.x.x + v.y * m.y.x + v.z * m.z.x, v.x * m.x.y + v.y * m.y.y + v.z * m.z.y,
          v.x * m.x.z + v.y * m.y.z + v.z * m.z.z};
}

// The box around points that come four at a time.
class Bounds4 {
 public:
  void Add(const Vec3x4& p) {
    low_ = {Min(low_.x, p.x), Min(low_.y, p.y), Min(low_.z, p.z)};
    high_ = {Max(high_.x, p.x), Max(high_.y, p.y), Max(high_.z, p.z)};
  }
  Aabb Total() const {
    return {{MinAcross(low_.x)[0], MinAcross(low_.y)[0], MinAcross(low_.z)[0]},
            {MaxAcross(high_.x)[0], MaxAcross(high_.y)[0], MaxAcross(high_.z)[0]}};
  }

 private:
  Vec3x4 low_ = Splat4(Splat(kInfinity));
  Vec3x4 high_ = Splat4(Splat(-kInfinity));
};

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_FLOAT4_H_
