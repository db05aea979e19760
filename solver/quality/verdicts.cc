#include "solver/quality/verdicts.h"

#include <algorithm>

#include "solver/contacts/manifolds_of.h"
#include "solver/joints/joint_state.h"
#include "solver/state/tolerances.h"

namespace taut {
namespace {

// Of the tolerance, which leaves room for rounding and for what follows the solve.
constexpr float kGapShare = 0.95F;
constexpr float kDepthPerThickness = 0.1F;
// An error that an edit made, or that no level can close, is no fault of this tick's.
constexpr float kGrowth = 1.05F;

// The state still has the poses from before the tick.
Finding JudgeJoint(const State& state, const Suspect& suspect) {
  float gap = suspect.gap / (kGapShare * suspect.tolerance);
  float angle = suspect.angle / (kGapShare * kAnglePerTolerance * suspect.tolerance);
  if (!(Max(gap, angle) > 1)) return {suspect};
  const ConstraintState before =
      MeasureJoint(state, suspect.item, state.joints[suspect.item].rigid_atoms);
  const auto was_open = [](float error, float earlier, float allowed) {
    return earlier > allowed && error < kGrowth * earlier;
  };
  if (was_open(suspect.gap, before.linear_error, suspect.tolerance)) gap = 0;
  if (was_open(suspect.angle, before.angular_error, kAnglePerTolerance * suspect.tolerance))
    angle = 0;
  if (!(Max(gap, angle) > 1)) return {suspect};
  return {suspect, Max(gap, angle), gap > 1 ? RaiseCause::kGap : RaiseCause::kAngle};
}

Finding JudgeContact(const State& state, const Suspect& suspect) {
  const float allowed = Min(kGapShare * suspect.tolerance,
                            kDepthPerThickness * state.manifolds[suspect.item].thickness);
  if (!(suspect.gap > allowed)) return {suspect};
  return {suspect, suspect.gap / allowed, RaiseCause::kSinking};
}

// A ball on so few boxes loads them as a crate does.
constexpr uint32_t kMaxColumnBodies = 12;

bool LiesFlatOnAnother(const State& state, uint32_t slot) {
  bool found = false;
  ForEachManifoldOf(state, slot, [&](uint32_t other, const Manifold& manifold) {
    found |= manifold.count >= 3 && state.bodies[other].dynamic();
  });
  return found;
}

bool IsInStack(const State& state, const Islands& islands, const Suspect& contact) {
  const bool jointed = state.joints.Degree(contact.a) + state.joints.Degree(contact.b) > 0;
  const uint32_t size = islands.size(islands.IslandOf(contact.b));
  if (size > kMaxStackBodies) return false;
  const auto [heavy, light] = std::minmax(contact.a, contact.b, [&](uint32_t a, uint32_t b) {
    return state.bodies[a].inverse_mass < state.bodies[b].inverse_mass;
  });
  const bool great =
      state.bodies[light].inverse_mass > kGreatMassRatio * state.bodies[heavy].inverse_mass;
  if (jointed) return great;
  return size <= kMaxRubbleBodies || state.manifolds[contact.item].count >= 3 ||
         (great && size <= kMaxColumnBodies && LiesFlatOnAnother(state, light));
}

// A budget that the user set has no room for a second attempt, so there the next tick is raised.
bool WarrantsRetry(const State& state, const Finding& finding, uint32_t body) {
  const uint32_t group = finding.link_kind == LinkKind::kJoint
                             ? state.joints[finding.item].group
                             : GroupOfContact(state, finding.a, finding.b);
  return !state.rig_levels[body].at_limit && state.groups[group].work_budget == 0;
}

}  // namespace

void Verdicts::Begin(uint32_t islands, bool may_reject) {
  may_reject_ = may_reject;
  rejected_.assign(islands, 0);
  workers_.Prepare();
}

bool Verdicts::Judge(const State& state, const Islands& islands,
                     std::span<const Suspect> suspects) {
  if (suspects.empty()) return false;
  bool rejects = false;
  std::vector<Finding>& findings = workers_.local().findings;
  for (const Suspect& suspect : suspects) {
    if (suspect.link_kind != LinkKind::kJoint && !IsInStack(state, islands, suspect)) continue;
    const Finding& finding =
        findings.emplace_back(suspect.link_kind == LinkKind::kJoint ? JudgeJoint(state, suspect)
                                                                    : JudgeContact(state, suspect));
    if (finding.miss == 0 || !may_reject_) continue;
    const uint32_t body = DynamicBodyOf(state, suspect);
    if (!WarrantsRetry(state, finding, body)) continue;
    rejected_[islands.IslandOf(body)] = 1;
    rejects = true;
  }
  return rejects;
}

std::span<const Finding> Verdicts::CollectFindings() {
  Collect(workers_, &Worker::findings, findings_);
  return findings_;
}

}  // namespace taut
