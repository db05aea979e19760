#ifndef TAUT_SERVER_WORLDS_TICK_ADMISSION_H_
#define TAUT_SERVER_WORLDS_TICK_ADMISSION_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "server/base/clock.h"
#include "server/scheduler/memory_budget.h"
#include "server/simulation/state_machine/simulation.h"

namespace taut::worlds {

// Halts a world whose next tick would be past its limits, or would need memory that the server
// lacks. A world grows by its own motion too, and then there is no request to refuse.
class TickAdmission {
 public:
  TickAdmission(simulation::Simulation& simulation, scheduler::MemoryBudget& memory);

  // Before each tick, which must not run after an error. Errors name no field.
  const absl::Status& Check();
  void FinishTick() { reservation_ = nullptr; }

  // As of the latest check.
  const absl::Status& halted() const { return halted_; }
  // When another check may end a halt even if the world does not change.
  std::optional<Time> next_try() const { return next_try_; }

 private:
  absl::Status ReserveGrowth();

  simulation::Simulation& simulation_;
  scheduler::MemoryBudget& memory_;
  absl::Status halted_;
  std::optional<uint64_t> over_limit_revision_;  // at which it is past its limits
  std::optional<Time> next_try_;
  size_t granted_bytes_;  // up to which it may grow without asking
  simulation::Reservation reservation_;
};

}  // namespace taut::worlds

#endif  // TAUT_SERVER_WORLDS_TICK_ADMISSION_H_
