#ifndef TAUT_SOLVER_STEP_STEPPER_H_
#define TAUT_SOLVER_STEP_STEPPER_H_

#include <vector>

#include "solver/broad_phase/broad_phase.h"
#include "solver/characters/controller.h"
#include "solver/contacts/contact_updater.h"
#include "solver/events/contact_events.h"
#include "solver/events/sensor_events.h"
#include "solver/islands/islands.h"
#include "solver/islands/sleep.h"
#include "solver/projection/projector.h"
#include "solver/quality/quality_selector.h"
#include "solver/state/activity.h"
#include "solver/step/solver.h"

namespace taut {

// The stages of a tick, with the scratch space that they keep so that a steady tick allocates
// nothing.
class Stepper {
 public:
  explicit Stepper(SimdLevel simd)
      : broad_phase_(GetTreeQuery(simd)),
        volumes_(GetTreeQuery(simd)),
        solver_(simd),
        projector_(simd),
        sensor_events_(GetTreeQuery(simd)) {}

  // `fracture` sheds the children that the coming hits would break off, and returns whether any.
  void Step(State& state, absl::FunctionRef<bool()> fracture);
  // Counts the time since the stage before.
  void EndStage(TickStage stage);
  const StepStats& stats() const { return stats_; }
  const std::vector<RaisedRig>& raised_rigs() const { return quality_.raised_rigs(); }
  void ForgetRaisedRigs() { quality_.ForgetRaisedRigs(); }
  void SetStopwatch(Stopwatch stopwatch) { stopwatch_ = stopwatch; }
  // Of the latest tick: the bodies that got new bounds, and those that were fast.
  const BroadPhase& broad_phase() const { return broad_phase_; }
  std::span<const FastBody> fast() const { return solver_.fast(); }
  Projector& projector() { return projector_; }

 private:
  void WakeDisturbed(State& state);
  void FindContacts(State& state);
  void AdmitPairs(State& state, size_t parted);
  void AdmitPieces(State& state);
  void AddForces(State& state);
  void Solve(State& state);
  void SetAsideLost(State& state);

  Waker waker_;
  CharacterController characters_;
  BroadPhase broad_phase_;
  ContactUpdater contact_updater_;
  WheelCaster wheels_;
  Volumes volumes_;
  Islands islands_;
  QualitySelector quality_;
  Solver solver_;
  Projector projector_;
  Sleeper sleeper_;
  ChangedBodies changed_;
  ContactEvents contact_events_;
  SensorEvents sensor_events_;
  std::vector<AwakePair> new_pairs_;
  StepStats stats_;
  Stopwatch stopwatch_;
  bool volumes_act_ = false;
  double stage_began_ = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_STEP_STEPPER_H_
