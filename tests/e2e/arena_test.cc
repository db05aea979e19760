// The example game server, against a real tautd.
#include <gmock/gmock.h>

#include <map>
#include <sstream>
#include <string>

#include "tests/e2e/process.h"

namespace taut::test {
namespace {

std::map<std::string, int> PlayArena(std::vector<std::string> flags) {
  flags.insert(flags.begin(),
               {TAUT_BIN_DIR "/arena", "--data=" TAUT_SOURCE_DIR "/client/examples/arena"});
  const Exit exit = RunToEnd(flags);
  EXPECT_EQ(exit.status, 0) << exit.err;
  std::map<std::string, int> tally;
  std::istringstream lines(exit.out);
  for (std::string what, count; std::getline(lines, what, ':') && std::getline(lines, count);) {
    tally[what] = std::stoi(count);
  }
  return tally;
}

TEST(ArenaTest, PlayersRunLapsShootTripSensorsAndFall) {
  std::map<std::string, int> tally = PlayArena({"--seconds=45"});
  EXPECT_EQ(PlayArena({"--seconds=45"}), tally);
  EXPECT_EQ(tally["world ticks"], 45 * 60);
  EXPECT_EQ(tally["ticks underground"], 0);
  // Each of the 32 needs 43 ticks for the stairs, 72 for the ramp and 120 for the lift, less jumps.
  EXPECT_GT(tally["ticks on stairs"], 32 * 30);
  EXPECT_GT(tally["ticks on ramp"], 32 * 50);
  EXPECT_GT(tally["ticks going up on the lift"], 16 * 120);
  EXPECT_GE(tally["laps"], 16);
  EXPECT_GE(tally["sensor entries"], 32);
  EXPECT_THAT(tally["sensor entries"] - tally["sensor exits"],
              testing::AllOf(testing::Ge(0), testing::Le(8)));
  EXPECT_GT(tally["hits on a chest"], tally["shots"] / 2);
  EXPECT_GT(tally["hits on a head"], 0);
  EXPECT_GE(tally["ragdolls"], 8);
}

TEST(ArenaTest, RunsOnTheServersClock) {
  std::map<std::string, int> tally = PlayArena({"--seconds=2", "--real_time"});
  EXPECT_GE(tally["world ticks"], 120);
  EXPECT_EQ(tally["shots"], 32);
  EXPECT_GT(tally["ticks on grass"], 0);
}

}  // namespace
}  // namespace taut::test
