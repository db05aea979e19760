#include "server/simulation/prediction/checksums.h"

#include <string>

#include "taut/embed/hash.h"
#include "taut/embed/neighborhood.h"

namespace taut::prediction {
namespace {

// Bodies take the buckets of their kind in turn. The fixed have their own, since healing a floor
// sends all of its contacts.
class BucketDealer {
 public:
  size_t Next(const BodyHash& body) {
    constexpr size_t kMovingBuckets = 256, kFixedBuckets = 8;
    return body.moving ? moving_++ % kMovingBuckets : fixed_++ % kFixedBuckets;
  }

 private:
  size_t moving_ = 0, fixed_ = 0;
};

}  // namespace

std::vector<BodyHash> HashBodies(const World& world, std::span<const BodyId> ids) {
  std::vector<BodyHash> hashes;
  hashes.reserve(ids.size());
  for (const BodyId id : ids) {
    const bool moving = MotionOf(world, id).value_or(Motion::kStatic) != Motion::kStatic;
    hashes.push_back({id, moving, HashWithLinks(world, id)});
  }
  return hashes;
}

store::v1::Checksums SumUp(std::span<const BodyHash> bodies, uint64_t tick) {
  store::v1::Checksums sums;
  BucketDealer dealer;
  for (const BodyHash& body : bodies) {
    sums.set_hash(sums.hash() + body.hash);
    std::string& bytes = *(body.moving ? sums.mutable_moving() : sums.mutable_fixed());
    const size_t bucket = dealer.Next(body);
    if (bucket == bytes.size()) bytes += '\0';
    bytes[bucket] = static_cast<char>(bytes[bucket] ^ Hasher(tick).Add(body.hash).value());
  }
  return sums;
}

std::vector<BodyId> FindDiffering(std::span<const BodyHash> bodies, uint64_t tick,
                                  const store::v1::Checksums& theirs) {
  const store::v1::Checksums own = SumUp(bodies, tick);
  std::vector<BodyId> ids;
  BucketDealer dealer;
  for (const BodyHash& body : bodies) {
    const std::string& a = body.moving ? own.moving() : own.fixed();
    const std::string& b = body.moving ? theirs.moving() : theirs.fixed();
    const size_t bucket = dealer.Next(body);
    if (a.size() != b.size() || a[bucket] != b[bucket]) ids.push_back(body.id);
  }
  return ids;
}

}  // namespace taut::prediction
