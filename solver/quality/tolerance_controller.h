// Keeps each rig at the cheapest level that meets its tolerance. It reads the state and counted
// work alone, and nothing outside the rig's island but the size of a group that has a work budget.
#ifndef TAUT_SOLVER_QUALITY_TOLERANCE_CONTROLLER_H_
#define TAUT_SOLVER_QUALITY_TOLERANCE_CONTROLLER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/islands/components.h"
#include "solver/quality/dead_load.h"
#include "solver/quality/level_choice.h"
#include "solver/quality/verdicts.h"

namespace taut {

class ToleranceController {
 public:
  // Before anything has looked at the edits.
  void NoteNewJoints(const State& state);
  // Raises the rigs with new joints to what their weight will need.
  void BeginTick(State& state, const Islands& islands);
  // Gives the links and the islands' factors the levels of their rigs. Returns whether it made any
  // link direct.
  bool Apply(const State& state, Islands& islands, std::span<uint8_t> factors);
  // After an attempt, in which the direct solver had `components`.
  void Review(State& state, const Islands& islands, std::span<const uint8_t> factors,
              const Components& components);
  void EndTick();
  void ForgetRaisedRigs() { raised_.clear(); }

  Verdicts& verdicts() { return verdicts_; }
  // By island; see RigLevel::eased_factor.
  std::span<const float> joint_stiffness() const { return stiffness_; }
  const std::vector<RaisedRig>& raised_rigs() const { return raised_; }

 private:
  void MarkStack(State& state, const Finding& finding);
  void FindRigs(const State& state, const Islands& islands);
  void GatherFindings(const State& state, std::span<const Finding> findings);
  void FindBottlenecks(const State& state);
  void GatherLoads(const State& state);
  void GatherSpins(const State& state);
  void GatherDeadLoads(const State& state);
  void GatherDirectResults(const Components& components);
  void Conclude(State& state, const Islands& islands);
  void Report(const State& state, const RigSurvey& rig, const RigReview& review);

  struct Tally {
    Demand demand;
    bool has_suspects = false;
    bool unweighed = false;  // its dead load is to be found
  };

  int attempt_ = 0;
  Verdicts verdicts_;
  RigFinder finder_;
  DeadLoads dead_loads_;
  std::vector<uint32_t> newly_linked_;  // slots of bodies
  // By island.
  std::vector<uint8_t> watched_, missed_;
  std::vector<float> stiffness_;
  std::vector<uint64_t> wasted_work_;
  // By rig.
  std::vector<RigReview> reviews_;
  std::vector<Tally> tallies_;
  std::vector<RigLevel> levels_;
  std::vector<const Finding*> stacking_;
  std::vector<uint32_t> stack_;
  std::vector<RaisedRig> raised_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUALITY_TOLERANCE_CONTROLLER_H_
