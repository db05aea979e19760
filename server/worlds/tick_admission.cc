#include "server/worlds/tick_admission.h"

#include <chrono>
#include <utility>

#include "server/base/errors.h"
#include "taut/embed/usage.h"

namespace taut::worlds {
namespace {

using simulation::kFreeGrowthBytes;

constexpr std::chrono::seconds kRetryInterval(1);
// A tick that ran out of memory is tried again after this many times as long as it took.
constexpr int kRetryBackoff = 10;

}  // namespace

// Its scratch space and its undo log, each about as large as its state, come with its first tick.
TickAdmission::TickAdmission(simulation::Simulation& simulation, scheduler::MemoryBudget& memory)
    : simulation_(simulation),
      memory_(memory),
      granted_bytes_(simulation.memory_bytes() - 2 * StateBytes(simulation.world()) +
                     kFreeGrowthBytes) {}

const absl::Status& TickAdmission::Check() {
  if (halted_revision_ && *halted_revision_ == simulation_.version().revision() &&
      Now() < next_try_.value_or(Time::max())) {
    return halted_;
  }
  halted_revision_.reset();
  next_try_.reset();
  halted_ = simulation_.CheckTick();
  if (!halted_.ok()) {
    halted_revision_ = simulation_.version().revision();
    return halted_;
  }
  halted_ = ReserveGrowth();
  if (!halted_.ok()) next_try_ = Now() + kRetryInterval;
  return halted_;
}

const absl::Status& TickAdmission::Step(simulation::Report& report, const Interrupt& caller) {
  const Time start = Now();
  simulation::WorkGuard guard(simulation_.admission().value(), simulation::WorkGuard::kInATick,
                              caller);
  halted_ = simulation_.TryStep(report, guard);
  reservation_ = nullptr;
  if (!absl::IsResourceExhausted(halted_)) return halted_;
  halted_revision_ = simulation_.version().revision();
  if (!guard.is_over_limit()) next_try_ = Now() + kRetryInterval + kRetryBackoff * (Now() - start);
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
