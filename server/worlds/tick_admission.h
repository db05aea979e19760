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

// Halts a world whose next tick would be or proves to be past its limits, or needs memory that the
// server lacks. A world grows by its own motion too, and then there is no request to refuse.
class TickAdmission {
 public:
  TickAdmission(simulation::Simulation& simulation, scheduler::MemoryBudget& memory);

  // Before each tick, which must not run after an error. Errors name no field.
  const absl::Status& Check();
  // Runs the tick, or stops it and halts the world. `caller` fails once nobody waits for it.
  const absl::Status& Step(simulation::Report& report, const Interrupt& caller);

  // As of the latest check.
  const absl::Status& halted() const { return halted_; }
  // When another check may end a halt even if the world does not change.
  std::optional<Time> next_try() const { return next_try_; }

 private:
  absl::Status ReserveGrowth();

  simulation::Simulation& simulation_;
  scheduler::MemoryBudget& memory_;
  absl::Status halted_;
  std::optional<uint64_t> halted_revision_;  // at which no check can help before `next_try_`
  std::optional<Time> next_try_;
  size_t granted_bytes_;  // up to which it may grow without asking
  simulation::Reservation reservation_;
};

}  // namespace taut::worlds

#endif  // TAUT_SERVER_WORLDS_TICK_ADMISSION_H_
