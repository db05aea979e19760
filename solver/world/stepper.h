#ifndef TAUT_SOLVER_WORLD_STEPPER_H_
#define TAUT_SOLVER_WORLD_STEPPER_H_

#include <vector>

#include "solver/collision/broad_phase.h"
#include "solver/collision/narrow_phase.h"
#include "solver/dynamics/islands.h"
#include "solver/dynamics/sleep.h"
#include "solver/dynamics/solver.h"
#include "solver/state/activity.h"

namespace taut {

// The stages of a tick, with the scratch space that they keep so that a steady tick allocates
// nothing.
class Stepper {
 public:
  explicit Stepper(SimdLevel simd) : broad_phase_(GetTreeQuery(simd)), solver_(simd) {}

  void Step(State& state);
  const StepStats& stats() const { return stats_; }

 private:
  void WakeDisturbed(State& state);
  void FindContacts(State& state);
  void SetAsideLost(State& state);

  Waker waker_;
  BroadPhase broad_phase_;
  NarrowPhase narrow_phase_;
  Islands islands_;
  Solver solver_;
  Sleeper sleeper_;
  std::vector<AwakePair> new_pairs_;
  StepStats stats_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_STEPPER_H_
