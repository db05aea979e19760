#ifndef TAUT_SOLVER_GEOMETRY_PACKED_BOX_H_
#define TAUT_SOLVER_GEOMETRY_PACKED_BOX_H_

#include "solver/geometry/float4.h"

namespace taut {

inline Float4 Packed(const Vec3& v) { return Float4{v.x, v.y, v.z, 0}; }

// An Aabb in two registers, for the passes over every body or pair. It gives the same bits. The
// last lane means nothing.
struct PackedBox {
  PackedBox(Float4 low, Float4 high) : min(low), max(high) {}
  explicit PackedBox(const Aabb& box) : min(Packed(box.min)), max(Packed(box.max)) {}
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

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_PACKED_BOX_H_
