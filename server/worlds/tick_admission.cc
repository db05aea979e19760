#include "server/worlds/tick_admission.h"

#include <chrono>
#include <utility>

#include "server/base/errors.h"
#include "taut/embed/usage.h"

namespace taut::worlds {
namespace {

// A world may grow this much without asking, so small worlds tick on when memory is short.
constexpr size_t kFreeGrowthBytes = 4 << 20;
constexpr std::chrono::seconds kRetryInterval(1);

}  // namespace

// Its scratch space, which is about as large as its state, comes with its first tick.
TickAdmission::TickAdmission(simulation::Simulation& simulation, scheduler::MemoryBudget& memory)
    : simulation_(simulation),
      memory_(memory),
      granted_bytes_(simulation.memory_bytes() - StateBytes(simulation.world()) +
                     kFreeGrowthBytes) {}

const absl::Status& TickAdmission::Check() {
  if (over_limit_revision_ && *over_limit_revision_ == simulation_.version().revision())
    return halted_;
  over_limit_revision_.reset();
  next_try_.reset();
  halted_ = simulation_.CheckTick();
  if (!halted_.ok()) {
    over_limit_revision_ = simulation_.version().revision();
    return halted_;
  }
  halted_ = ReserveGrowth();
  if (!halted_.ok()) next_try_ = Now() + kRetryInterval;
  return halted_;
}

absl::Status TickAdmission::ReserveGrowth() {
  const size_t bytes = simulation_.memory_bytes();
  if (bytes <= granted_bytes_) return absl::OkStatus();
  const size_t wanted = bytes + bytes / 8 + kFreeGrowthBytes;
  absl::StatusOr<simulation::Reservation> reservation = memory_.Reserve(wanted - granted_bytes_);
  TAUT_RETURN_IF_ERROR(reservation.status());
  reservation_ = *std::move(reservation);
  granted_bytes_ = wanted;
  return absl::OkStatus();
}

}  // namespace taut::worlds
