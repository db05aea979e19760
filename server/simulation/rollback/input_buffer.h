#ifndef TAUT_SERVER_SIMULATION_ROLLBACK_INPUT_BUFFER_H_
#define TAUT_SERVER_SIMULATION_ROLLBACK_INPUT_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/simulation/admission/world_limits.h"
#include "server/simulation/rollback/buffered_batch.h"

namespace taut::simulation {

// The batches of each tick: past ones, for resimulation, and stamped ones that wait for their tick.
// A stamp is a tick, a source and a sequence number.
class InputBuffer {
 public:
  static constexpr uint64_t kMaxTicksAhead = 100'000;
  static constexpr size_t kMaxStampedPerTick = 1 << 12;
  static constexpr size_t kMaxWaiting = 1 << 16;
  static constexpr size_t kMaxWaitingBytes = 256 << 20;

  // The unstamped run first.
  struct TickInputs {
    std::vector<BatchPtr> unstamped;  // in the order that they came
    std::vector<BatchPtr> stamped;    // by source and sequence
    BatchCost cost;                   // of the stamped
  };

  explicit InputBuffer(uint64_t now) : now_(now) {}

  const TickInputs& At(uint64_t tick) const;
  // The one with the same stamp, or null.
  BatchPtr FindSameStamp(const BufferedBatch& stamped) const;
  // Whether it holds a batch with the same stamp and the same bytes.
  bool Has(const BufferedBatch& stamped) const;
  // In the order that they run.
  std::vector<BatchPtr> List(bool waiting_only) const;

  uint64_t now() const { return now_; }

  // Errors of these three name "tick". CheckRoom has fixed limits, which hold wherever a world
  // runs. CheckLimits applies a server's, to one more batch or to all, in a world of `objects`
  // bodies and constraints.
  absl::Status CheckRoom(const BufferedBatch& stamped) const;
  absl::Status CheckLimits(const BufferedBatch& stamped, const WorldLimits& limits,
                           size_t objects) const;
  absl::Status CheckLimits(const WorldLimits& limits, size_t objects) const;
  // Of the stamped batches from one tick up to another.
  BatchCost CostBetween(uint64_t from, uint64_t to) const;
  // It replaces any batch with the same stamp.
  void Add(BatchPtr batch);

  // Stamped batches for `now` and later are those that wait.
  void MoveTo(uint64_t now);
  void ForgetBefore(uint64_t tick);
  // Goes back to `tick`, and returns the batches from then on that it discards.
  std::vector<BatchPtr> Rewind(uint64_t tick, bool keep_stamped);

 private:
  void Count(const BufferedBatch& stamped, int sign);
  bool IsConsistent() const;

  std::map<uint64_t, TickInputs> ticks_;
  uint64_t now_;
  size_t waiting_ = 0, waiting_bytes_ = 0;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ROLLBACK_INPUT_BUFFER_H_
