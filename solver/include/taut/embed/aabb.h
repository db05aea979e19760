#ifndef TAUT_EMBED_AABB_H_
#define TAUT_EMBED_AABB_H_

#include "taut/embed/vec.h"

namespace taut {

// An axis-aligned box. The default is empty: it overlaps nothing and is the identity of Union.
struct Aabb {
  Vec3 min = Splat(kInfinity);
  Vec3 max = Splat(-kInfinity);
  bool operator==(const Aabb&) const = default;
};

constexpr Aabb Union(const Aabb& a, const Aabb& b) {
  return {Min(a.min, b.min), Max(a.max, b.max)};
}
constexpr Aabb Union(const Aabb& a, const Vec3& p) { return {Min(a.min, p), Max(a.max, p)}; }
constexpr Aabb Grown(const Aabb& a, float margin) {
  return {a.min - Splat(margin), a.max + Splat(margin)};
}
// All that `a` covers while it moves by `travel`.
constexpr Aabb Swept(const Aabb& a, const Vec3& travel) {
  return {a.min + Min(travel, Vec3{}), a.max + Max(travel, Vec3{})};
}
constexpr Vec3 Center(const Aabb& a) { return 0.5F * (a.min + a.max); }
constexpr Vec3 Size(const Aabb& a) { return a.max - a.min; }
constexpr float SumOfSides(const Aabb& a) { return Dot(Size(a), Splat(1)); }

constexpr bool AllLessOrEqual(const Vec3& a, const Vec3& b) {
  return a.x <= b.x && a.y <= b.y && a.z <= b.z;
}
constexpr bool Overlap(const Aabb& a, const Aabb& b) {
  return AllLessOrEqual(a.min, b.max) && AllLessOrEqual(b.min, a.max);
}
constexpr bool Contains(const Aabb& outer, const Aabb& inner) {
  return AllLessOrEqual(outer.min, inner.min) && AllLessOrEqual(inner.max, outer.max);
}

}  // namespace taut

#endif  // TAUT_EMBED_AABB_H_
