// Puts to sleep the islands that have come to rest.
#ifndef TAUT_SOLVER_ISLANDS_SLEEP_H_
#define TAUT_SOLVER_ISLANDS_SLEEP_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/islands/islands.h"

namespace taut {

// After a tick in which no point of the body moved faster than `pace`.
void CountStillTime(const State& state, const Body& body, float pace, const Vec3& velocity_before,
                    BodyMotion& motion);

class Sleeper {
 public:
  // Returns the bodies that fell asleep.
  std::span<const uint32_t> PutToSleep(State& state, const Islands& islands);

 private:
  void FindRestless(const State& state, const Islands& islands);

  std::vector<uint8_t> restless_;  // by island
  std::vector<uint32_t> sleepers_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_ISLANDS_SLEEP_H_
