#ifndef TAUT_TESTS_HISTORY_PLAYGROUND_H_
#define TAUT_TESTS_HISTORY_PLAYGROUND_H_

#include <cstdint>
#include <random>
#include <string>

#include "taut/v1/batch.pb.h"
#include "taut/v1/scene.pb.h"

namespace taut::test {

// A level of many small islands that often meet, and commands that each act on one spot of it.
class Playground {
 public:
  static constexpr uint32_t kSide = 6, kCells = kSide * kSide;
  static constexpr double kSpacing = 5;  // m

  explicit Playground(uint32_t seed) : random_(seed) {}

  static v1::Scene Scene();
  // Each cell has one, and nine more ids after it.
  static uint32_t CharacterOf(uint32_t cell) { return 100 + 10 * cell; }

  v1::Batch Next(bool for_stamp);
  // Not for predictors, which cannot tell that a body they do not hold has the id of a piece.
  v1::Batch Fracture(bool for_stamp);
  v1::Batch Walk(uint32_t cell);
  // From 0 to `count` - 1.
  uint32_t Below(uint32_t count) { return random_() % count; }

 private:
  std::string Fill(const std::string& pattern, uint32_t cell, bool for_stamp);

  std::mt19937 random_;
};

}  // namespace taut::test

#endif  // TAUT_TESTS_HISTORY_PLAYGROUND_H_
