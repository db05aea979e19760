// A small world that uses everything a save has to hold.
#ifndef TAUT_TESTS_SAVE_EVERY_FEATURE_H_
#define TAUT_TESTS_SAVE_EVERY_FEATURE_H_

#include <cstdint>

#include "server/simulation/state_machine/simulation.h"

namespace taut::test {

inline constexpr BodyId kFloor = 1, kSleeper = 10, kLost = 11, kBall = 12, kPlatform = 13;
inline constexpr BodyId kSensor = 14, kWalker = 16, kSlider = 17;
inline constexpr ConstraintId kBroken = 30, kMending = 31;

// At tick 50, with a history of 8 ticks, just after a batch, and with a batch waiting for tick 55.
simulation::Simulation EveryFeature();

// The batch that a game would send when `tick` ticks are done.
v1::Batch PlayAt(uint64_t tick);

}  // namespace taut::test

#endif  // TAUT_TESTS_SAVE_EVERY_FEATURE_H_
