#ifndef TAUT_SERVER_HOST_BRAKE_H_
#define TAUT_SERVER_HOST_BRAKE_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "server/host/memory_budget.h"
#include "server/host/task_thread.h"
#include "server/simulation/state_machine/simulation.h"

namespace taut::host {

// Halts a world whose next tick would be past its limits, or would need memory that the server
// lacks. A world grows by its own motion too, and then there is no request to refuse.
class Brake {
 public:
  Brake(simulation::Simulation& simulation, MemoryBudget& memory);

  // Before each tick, which must not run after an error. Errors name no field.
  const absl::Status& Review();
  void FinishTick() { reservation_ = nullptr; }

  // As of the latest review.
  const absl::Status& halted() const { return halted_; }
  // When another review may end a halt even if the world does not change.
  std::optional<Time> next_try() const { return next_try_; }

 private:
  absl::Status ReserveGrowth();

  simulation::Simulation& simulation_;
  MemoryBudget& memory_;
  absl::Status halted_;
  std::optional<uint64_t> hopeless_revision_;  // at which it is past its limits
  std::optional<Time> next_try_;
  size_t granted_bytes_;  // up to which it may grow without asking
  simulation::Reservation reservation_;
};

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_BRAKE_H_
