#ifndef TAUT_SOLVER_CORE_PACKED_BOX_H_
#define TAUT_SOLVER_CORE_PACKED_BOX_H_

#include <cstddef>
#include <cstring>

#include "solver/core/float4.h"

namespace taut {

inline Float4 Packed(const Vec3& v) { return Float4{v.x, v.y, v.z, 0}; }
inline Vec3 Unpacked(Float4 v) { return {v[0], v[1], v[2]}; }

// An Aabb in two registers, for the passes over every body or pair. It gives the same bits. The
// last lane means nothing.
struct PackedBox {
  PackedBox(Float4 low, Float4 high) : min(low), max(high) {}
  explicit PackedBox(const Aabb& box) : min(Packed(box.min)), max(Packed(box.max)) {}
  // Quicker for a box that has long been in memory.
  static PackedBox Load(const Aabb& box) {
    Float4 first, last;
    std::memcpy(&first, &box, sizeof(first));
    std::memcpy(&last, reinterpret_cast<const std::byte*>(&box + 1) - sizeof(last), sizeof(last));
    return {first, Shuffle<1, 2, 3, 3>(last)};
  }
  Aabb Unpacked() const { return {{min[0], min[1], min[2]}, {max[0], max[1], max[2]}}; }

  PackedBox Grown(float margin) const { return {min - margin, max + margin}; }
  PackedBox Swept(Float4 travel) const {
    return {min + Min(travel, Float4{}), max + Max(travel, Float4{})};
  }
  // The part in the cube of that half edge around the origin.
  PackedBox Within(float reach) const {
    return {Max(min, Splat4(-reach)), Min(max, Splat4(reach))};
  }

  float SumOfSides() const {
    const Float4 size = max - min;
    return size[0] + size[1] + size[2];
  }
  bool Contains(const PackedBox& inner) const {
    return (LaneBits((min <= inner.min) & (inner.max <= max)) & 7) == 7;
  }
  bool Overlaps(const PackedBox& other) const {
    return (LaneBits((min <= other.max) & (other.min <= max)) & 7) == 7;
  }

  Float4 min, max;
};

// How far a box with those half extents reaches along each axis, once it is rotated. It is
// |R| half, with the diagonal of R and the two beside it each in one register.
inline Float4 RotatedHalfExtents(const Quat& rotation, const Vec3& half) {
  const auto next = [](Float4 v) { return Shuffle<1, 2, 0, 3>(v); };
  const auto last = [](Float4 v) { return Shuffle<2, 0, 1, 3>(v); };
  const auto q = std::bit_cast<Float4>(rotation);
  const Float4 twice = q + q, squares = twice * q, turns = twice * Shuffle<3, 3, 3, 3>(q);
  const Float4 h = Packed(half);
  return Abs(1 - (next(squares) + last(squares))) * h +
         Abs(twice * next(q) - last(turns)) * next(h) +
         Abs(twice * last(q) + next(turns)) * last(h);
}

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_PACKED_BOX_H_
