#ifndef TAUT_SOLVER_WORLD_REPORTER_H_
#define TAUT_SOLVER_WORLD_REPORTER_H_

#include <span>
#include <vector>

#include "solver/state/state.h"

namespace taut {

BodyState StateOf(const State& state, uint32_t slot);

class Reporter {
 public:
  // Reports the bodies in `moved` and all that is unreported, unless `changes` is null, and then
  // forgets the latter.
  void Report(State& state, std::span<const AwakeBody> moved, Changes* changes);

 private:
  void ListBodies(const State& state, std::span<const AwakeBody> moved, Changes& changes);

  std::vector<AwakeBody> edited_, merged_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_REPORTER_H_
