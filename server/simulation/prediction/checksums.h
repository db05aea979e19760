#ifndef TAUT_SERVER_SIMULATION_PREDICTION_CHECKSUMS_H_
#define TAUT_SERVER_SIMULATION_PREDICTION_CHECKSUMS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "taut/store/v1/packet.pb.h"
#include "taut/world.h"

namespace taut::prediction {

struct BodyHash {
  BodyId id = 0;
  bool moving = false;  // it exists, and is not static
  uint64_t hash = 0;
};

std::vector<BodyHash> HashBodies(const World& world, std::span<const BodyId> ids);

// A byte misses one difference in 256, so each tick has other bytes.
store::v1::Checksums SumUp(std::span<const BodyHash> bodies, uint64_t tick);
// Those whose bucket is not as in `theirs`.
std::vector<BodyId> FindDiffering(std::span<const BodyHash> bodies, uint64_t tick,
                                  const store::v1::Checksums& theirs);

}  // namespace taut::prediction

#endif  // TAUT_SERVER_SIMULATION_PREDICTION_CHECKSUMS_H_
