#include "solver/narrow_phase/face_clip.h"
#include "solver/narrow_phase/pair_routines.h"

namespace taut {
namespace {

// The cache holds a hint as two words of vertex indices and 21 bits for each part of the normal.
// Zeros read as no hint.
constexpr int kNormalBits = 21;
constexpr float kNormalScale = (1 << (kNormalBits - 1)) - 8;

SimplexCache Unpack(const CollideCache& cache) {
  SimplexCache hint;
  hint.count = static_cast<int>(cache.words[0] >> 24 & 3);
  for (int i = 0; i < 3; ++i) {
    hint.a[i] = cache.words[0] >> 8 * i;
    hint.b[i] = cache.words[1] >> 8 * i;
  }
  const uint64_t bits = uint64_t{cache.words[3]} << 32 | cache.words[2];
  const auto part = [&](int i) {
    const auto at_top = static_cast<int64_t>(bits << (64 - kNormalBits * (i + 1)));
    return static_cast<float>(at_top >> (64 - kNormalBits));
  };
  hint.normal = (1 / kNormalScale) * Vec3{part(0), part(1), part(2)};
  return hint;
}

CollideCache Pack(const SimplexCache& hint) {
  const auto bytes = [](const std::array<uint8_t, 3>& v) -> uint32_t {
    return v[0] | v[1] << 8 | v[2] << 16;
  };
  const auto part = [](float x) -> uint64_t {
    return static_cast<int32_t>(Clamp(x, -1, 1) * kNormalScale) & ((1 << kNormalBits) - 1);
  };
  const uint64_t bits = part(hint.normal.x) | part(hint.normal.y) << kNormalBits |
                        part(hint.normal.z) << 2 * kNormalBits;
  return {{bytes(hint.a) | hint.count << 24, bytes(hint.b), static_cast<uint32_t>(bits),
           static_cast<uint32_t>(bits >> 32)}};
}

}  // namespace

CollideCache CacheFromNormal(const CollideQuery& query, const Vec3& normal) {
  return Pack({Unrotate(query.a.rotation, normal)});
}

void CollideCores(const CollideQuery& query, CollideCache& cache, Collision& result) {
  const Mat3 axes = ToMatrix(query.a.rotation);
  const Vec3 origin_a = Unrotate(axes, query.a.position - query.b.position);
  CorePair pair = PairOf(*query.a.geometry, *query.b.geometry, origin_a,
                         ToMatrix(Conjugate(query.a.rotation) * query.b.rotation));
  const ContactReach reach = {Unrotate(axes, query.travel), query.margin};
  SimplexCache hint = Unpack(cache);
  const ClosestApproach approach =
      Approach<DistanceKind::kShortest>(reach, [&](float time, const ContactReach& rest) {
        pair.origin_a = origin_a - time * reach.travel;
        return FindDistance(pair, rest, hint);
      });
  cache = Pack(hint);
  result.clearance = approach.clearance;
  if (!approach.found) return;

  ManifoldPoints points;
  FindManifoldPoints(pair, approach.gap, reach.After(approach.time).Along(approach.gap.normal),
                     points);
  AddManifold({axes, query.b.position + approach.time * query.travel}, approach.gap.normal,
              approach.time, points, result);
}

}  // namespace taut
