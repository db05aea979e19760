#ifndef TAUT_TESTS_HISTORY_RANDOM_COMMANDS_H_
#define TAUT_TESTS_HISTORY_RANDOM_COMMANDS_H_

#include <cstdint>
#include <random>
#include <string>

#include "taut/v1/batch.pb.h"

namespace taut::test {

// Batches with commands of every kind, on so few ids that they often get in each other's way.
class RandomCommands {
 public:
  explicit RandomCommands(uint32_t seed) : random_(seed) {}

  // Clears a world, and fills it with the level that the other commands are meant for.
  static v1::Batch NewLevel();
  v1::Batch Next(bool for_stamp);
  // From 0 to `count` - 1.
  uint32_t Below(uint32_t count) { return random_() % count; }

 private:
  std::string Fill(const std::string& pattern, bool for_stamp);

  std::mt19937 random_;
};

}  // namespace taut::test

#endif  // TAUT_TESTS_HISTORY_RANDOM_COMMANDS_H_
