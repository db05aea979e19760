#ifndef TAUT_SOLVER_STEP_REPORTER_H_
#define TAUT_SOLVER_STEP_REPORTER_H_

#include <span>
#include <vector>

#include "solver/state/state.h"

namespace taut {

BodyState StateOf(const State& state, uint32_t slot);

class Reporter {
 public:
  // Reports all that is unreported, and after a tick all that was awake, unless `changes` is null.
  void Report(State& state, bool after_tick, Changes* changes);

 private:
  void ListBodies(const State& state, std::span<const AwakeBody> moved, Changes& changes);

  static void ListConstraints(const State& state, bool after_tick, Changes& changes);

  std::vector<AwakeBody> edited_, merged_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_STEP_REPORTER_H_
