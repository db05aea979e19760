// Decides how each of a tick's links is solved, and books the work to its group.
#ifndef TAUT_SOLVER_QUALITY_QUALITY_SELECTOR_H_
#define TAUT_SOLVER_QUALITY_QUALITY_SELECTOR_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/islands/components.h"
#include "solver/projection/overloads.h"
#include "solver/quality/tolerance_controller.h"

namespace taut {

class QualitySelector {
 public:
  // As a tick begins.
  void NoteEdits(const State& state) { controller_.NoteNewJoints(state); }
  // Gives the links the quality that their joints and groups ask for.
  void AssignQuality(State& state, Islands& islands);
  // Around each attempt at solving the islands, whose threads take `seconds`. EndAttempt returns
  // whether they all passed.
  void BeginAttempt(const State& state, Islands& islands);
  bool EndAttempt(State& state, const Islands& islands, double seconds);
  void EndTick(State& state);
  void ForgetRaisedRigs() { controller_.ForgetRaisedRigs(); }

  Components& components() { return components_; }
  Verdicts& verdicts() { return controller_.verdicts(); }
  std::span<const uint8_t> substep_factors() const { return factors_; }
  std::span<const float> joint_stiffness() const { return controller_.joint_stiffness(); }
  const Overloads& overloads() const { return overloads_; }
  // The slots of the groups that this tick solves, in no particular order.
  std::span<const uint32_t> groups() const { return groups_; }
  const std::vector<RaisedRig>& raised_rigs() const { return controller_.raised_rigs(); }

 private:
  void Own(State& state, Link& link, uint32_t group);
  void FindComponents(const State& state, std::span<Link> links);
  double RecordComponent(State& state, const Islands& islands, uint32_t component);
  void RecordWork(State& state, const Islands& islands, double seconds);

  ToleranceController controller_;
  Components components_;
  std::vector<uint8_t> factors_;  // by island
  std::vector<Link*> joints_with_quality_;
  Overloads overloads_;
  std::vector<uint32_t> groups_;
  bool any_direct_by_request_ = false;
  bool first_attempt_ = true;
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUALITY_QUALITY_SELECTOR_H_
