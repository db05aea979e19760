// What a reader should hold, worked out by brute force from the world itself.
#ifndef TAUT_TESTS_STREAMS_ORACLE_H_
#define TAUT_TESTS_STREAMS_ORACLE_H_

#include <array>
#include <cstdint>
#include <set>

#include "gtest/gtest.h"
#include "server/simulation/state_machine/simulation.h"
#include "taut/client/world_copy.h"
#include "taut/v1/watch.pb.h"
#include "tests/history/random_commands.h"

namespace taut::test {

using Ids = std::set<uint32_t>;

Ids BodiesOf(const client::WorldCopy& copy);

// In rad.
double AngleBetween(const std::array<float, 4>& a, const Quat& b);

// `held_before` settles which of the bodies within the margin belong. If it is null, any may.
testing::AssertionResult Matches(const client::WorldCopy& copy, const simulation::Simulation& sim,
                                 const v1::WatchWorldRequest& wanted, const Ids* held_before);

// A rate, an interest and a precision that suit RandomCommands::NewLevel.
v1::WatchWorldRequest RandomRequest(RandomCommands& random);

}  // namespace taut::test

#endif  // TAUT_TESTS_STREAMS_ORACLE_H_
