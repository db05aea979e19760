// Takes bodies out of the simulation: islands that have come to rest, and bodies that are lost.
#ifndef TAUT_SOLVER_DYNAMICS_SLEEP_H_
#define TAUT_SOLVER_DYNAMICS_SLEEP_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/dynamics/advance.h"
#include "solver/dynamics/islands.h"

namespace taut {

class Sleeper {
 public:
  // Returns the bodies that fell asleep.
  std::span<const uint32_t> PutToSleep(State& state, const Islands& islands);

 private:
  void FindRestless(const State& state, const Islands& islands);

  std::vector<uint8_t> restless_;  // by island
  std::vector<uint32_t> sleepers_;
};

// Stops the body where it is, parts it from its contacts and joints, and reports it.
void SetAside(State& state, const LostBody& lost);

}  // namespace taut

#endif  // TAUT_SOLVER_DYNAMICS_SLEEP_H_
