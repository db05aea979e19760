#ifndef TAUT_SERVER_SIMULATION_ROLLBACK_BUFFERED_BATCH_H_
#define TAUT_SERVER_SIMULATION_ROLLBACK_BUFFERED_BATCH_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "server/simulation/admission/batch_cost.h"
#include "server/simulation/codec/shapes.h"
#include "server/simulation/rollback/footprint.h"
#include "taut/v1/batch.pb.h"
#include "taut/world.h"

namespace taut::simulation {

// A batch that is to run later, or may have to run again. It is held serialized, at a tenth of the
// size.
struct BufferedBatch {
  bool stamped() const { return !next_ids.has_value(); }
  v1::Batch Parse() const;
  size_t size() const;  // in bytes, with its uploads

  uint64_t tick = 0;  // the number of ticks done when it runs
  std::string source;
  uint64_t sequence = 0;
  std::string request_id;
  std::string encoded;
  Uploads uploads;
  // The id counters just after it first ran; absent if it is stamped. If a correction drops it, the
  // batches after it still get the ids that their senders were told.
  std::optional<NextIds> next_ids;
  BatchCost cost;
  Footprint footprint;
};

using BatchPtr = std::shared_ptr<const BufferedBatch>;

// The late batches that have not run yet, each with the one that it replaced, or null.
using LateBatches = absl::flat_hash_map<BatchPtr, BatchPtr>;

// Roughly what their shapes take in memory or on a disk.
size_t BytesOf(const Uploads& uploads);

// `encoded` is the batch, serialized. It keeps those of `uploads` that the batch names.
BatchPtr BufferBatch(const v1::Batch& batch, std::string encoded, const Uploads& uploads,
                     uint64_t tick, std::optional<NextIds> next_ids);

bool HaveSameCommands(const BufferedBatch& a, const BufferedBatch& b);

// The batch without commands that takes the place of a stamped one.
BatchPtr WithdrawalOf(const BufferedBatch& stamped);
// The batch that puts back a stamped one after another has replaced it.
BatchPtr ReinstatementOf(const BufferedBatch& stamped);

// The checks that need no world. Errors name the field within the batch.
absl::Status CheckWellFormed(const v1::Batch& batch);
absl::Status CheckStamped(const v1::Batch& batch, const Uploads& uploads);
// Of a request id or a source.
absl::Status CheckLabel(absl::string_view field, const std::string& label);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ROLLBACK_BUFFERED_BATCH_H_
