// Which islands have missed their tolerance in one attempt at a tick.
#ifndef TAUT_SOLVER_QUALITY_VERDICTS_H_
#define TAUT_SOLVER_QUALITY_VERDICTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/core/parallel.h"
#include "solver/islands/islands.h"

namespace taut {

struct Finding : Suspect {
  // The error over what is allowed, if that is above 1 and has grown in this tick; otherwise 0.
  float miss = 0;
  RaiseCause cause = RaiseCause::kLoad;  // of the miss
};

inline uint32_t DynamicBodyOf(const State& state, const Suspect& suspect) {
  return state.bodies[suspect.b].dynamic() ? suspect.b : suspect.a;
}

class Verdicts {
 public:
  void Begin(uint32_t islands, bool may_reject);
  // Before the results are stored. Threads may judge different islands at once. Returns whether it
  // rejected any.
  bool Judge(const State& state, const Islands& islands, std::span<const Suspect> suspects);
  // After the attempt. They come in no particular order.
  std::span<const Finding> CollectFindings();

  bool Rejects(uint32_t island) const { return rejected_[island] != 0; }
  std::span<const uint8_t> rejected() const { return rejected_; }

 private:
  struct Worker {
    std::vector<Finding> findings;
  };

  bool may_reject_ = false;
  std::vector<uint8_t> rejected_;  // by island
  PerWorker<Worker> workers_;
  std::vector<Finding> findings_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUALITY_VERDICTS_H_
