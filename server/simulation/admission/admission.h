#ifndef TAUT_SERVER_SIMULATION_ADMISSION_ADMISSION_H_
#define TAUT_SERVER_SIMULATION_ADMISSION_ADMISSION_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/simulation/admission/world_limits.h"
#include "server/simulation/commands/world_state.h"
#include "taut/embed/usage.h"

namespace taut::simulation {

// A share of the memory budget, held until this is destroyed.
using Reservation = std::shared_ptr<void>;
using ReserveMemory = std::function<absl::StatusOr<Reservation>(size_t bytes)>;

// What a body or a constraint takes, with its share of a tick's scratch space.
inline constexpr size_t kBytesPerObject = 1024;
// A world may grow this much without asking, so small worlds tick on when memory is short.
inline constexpr size_t kFreeGrowthBytes = 4 << 20;

// Errors name no field.
absl::Status CheckTriangles(const ShapeDef& def, const WorldLimits& limits);
absl::Status CheckObjects(size_t bodies, size_t constraints, const WorldLimits& limits);
// Errors name "history_ticks".
absl::Status CheckHistoryLength(uint32_t ticks, const WorldLimits& limits);

// Its bodies and constraints.
inline size_t CountObjects(const World& world) {
  const WorldCounts counts = world.counts();
  return counts.bodies + counts.constraints;
}

// The work of the latest tick, as WorldLimits::max_work counts it, without what slept.
size_t WorkDone(const World& world);

// Admission control for one world. A world that is already past a limit may do anything but go
// further past it.
class Admission {
 public:
  // For a late batch, which runs at a past tick: the present that it must also fit into.
  struct PresentCounts {
    uint64_t now = 0;
    size_t bodies = 0, constraints = 0;  // now, with those of the late batches so far
  };

  explicit Admission(const WorldLimits& limits, ReserveMemory reserve = nullptr)
      : limits_(limits), reserve_(std::move(reserve)) {}

  const WorldLimits& limits() const { return limits_; }
  absl::StatusOr<Reservation> Reserve(size_t bytes) const {
    return bytes > 0 && reserve_ ? reserve_(bytes) : Reservation();
  }
  // It fails once the world is deleted or its server stops. Any thread may call it.
  const Interrupt& ended() const { return ended_; }
  void SetEnded(Interrupt ended) { ended_ = std::move(ended); }

  // Errors of these two name no field.
  absl::Status CheckNew(const World& world);
  absl::Status CheckTick(const World& world);

  struct Result {
    absl::Status status;
    bool refused = false;  // for a limit: the batch might have run without one
    size_t wasted = 0;     // work that the refusal cost
  };
  // WorldState::Run, but undone if it takes the world past a limit.
  Result Run(WorldState& state, const v1::Batch& batch, RequestScope& request, IdList& created,
             PresentCounts* late = nullptr);

 private:
  absl::Status CheckQuality(const Usage& usage, const Usage& allowed) const;
  absl::Status CheckGrowth(const World& world, const Usage& before, PresentCounts* late);
  bool MayOverflow(const Usage& usage) const;
  absl::Status Forecast(const World& world, Usage& usage);
  absl::Status CheckRoomForPairs(size_t pairs) const;

  WorldLimits limits_;
  ReserveMemory reserve_;
  Interrupt ended_;
  // Roughly how many bodies were made or moved since the last forecast that passed.
  size_t moved_since_forecast_ = 1;
  size_t overlaps_ = 0;  // overlapping bounds that the latest forecast examined
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ADMISSION_ADMISSION_H_
