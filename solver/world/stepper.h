#ifndef TAUT_SOLVER_WORLD_STEPPER_H_
#define TAUT_SOLVER_WORLD_STEPPER_H_

#include <vector>

#include "solver/characters/controller.h"
#include "solver/collision/broad_phase.h"
#include "solver/collision/narrow_phase.h"
#include "solver/dynamics/islands.h"
#include "solver/dynamics/sleep.h"
#include "solver/dynamics/solver.h"
#include "solver/events/contact_watch.h"
#include "solver/events/sensor_watch.h"
#include "solver/projection/projector.h"
#include "solver/quality/grader.h"
#include "solver/state/activity.h"

namespace taut {

// The stages of a tick, with the scratch space that they keep so that a steady tick allocates
// nothing.
class Stepper {
 public:
  explicit Stepper(SimdLevel simd)
      : broad_phase_(GetTreeQuery(simd)),
        solver_(simd),
        projector_(simd),
        sensor_watch_(GetTreeQuery(simd)) {}

  void Step(State& state);
  // Counts the time since the stage before.
  void EndStage(TickStage stage);
  const StepStats& stats() const { return stats_; }
  void SetStopwatch(Stopwatch stopwatch) { stopwatch_ = stopwatch; }
  Projector& projector() { return projector_; }

 private:
  void WakeDisturbed(State& state);
  void FindContacts(State& state);
  void Solve(State& state);
  void SetAsideLost(State& state);

  Waker waker_;
  CharacterController characters_;
  BroadPhase broad_phase_;
  NarrowPhase narrow_phase_;
  Islands islands_;
  Grader grader_;
  Solver solver_;
  Projector projector_;
  Sleeper sleeper_;
  ChangedBodies changed_;
  ContactWatch contact_watch_;
  SensorWatch sensor_watch_;
  std::vector<AwakePair> new_pairs_;
  StepStats stats_;
  Stopwatch stopwatch_;
  double stage_began_ = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_STEPPER_H_
