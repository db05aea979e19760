// A scripted match that uses most of the API at once: 32 players with 16 hitboxes each, who shoot
// into the past; eight cars; ragdolls that come and go; and a building that collapses.
#ifndef TAUT_TESTS_BENCH_MATCH_H_
#define TAUT_TESTS_BENCH_MATCH_H_

#include <array>
#include <cstdint>

#include "taut/v1/scene.pb.h"
#include "taut/v1/step.pb.h"

namespace taut::test {

class Match {
 public:
  static constexpr uint32_t kPlayers = 32;
  static constexpr uint32_t kHistoryTicks = 60;
  static constexpr uint32_t kCollapseTick = 300;

  static v1::Scene Scene();

  v1::StepRequest NextRequest() const;
  // Throws if a batch or a query failed.
  void Observe(const v1::StepResponse& reply);

  // These show that the match did happen.
  int hits() const { return hits_; }
  int broken_welds() const { return broken_welds_; }

 private:
  void MovePlayer(uint32_t player, v1::Batch& batch, v1::SetPoses& hitboxes) const;
  void Shoot(uint32_t player, v1::Query& query) const;

  uint32_t tick_ = 0;
  std::array<std::array<double, 3>, kPlayers> positions_ = {};
  int hits_ = 0, broken_welds_ = 0;
};

}  // namespace taut::test

#endif  // TAUT_TESTS_BENCH_MATCH_H_
