#include "solver/quality/tolerance.h"

#include <algorithm>

#include "solver/joints/joint_state.h"
#include "solver/rows/softness.h"
#include "taut/assert.h"

namespace taut {
namespace {

// Shares of the tolerance. The room between the first two keeps a group from flickering.
constexpr float kClimbAbove = 0.5F;
constexpr float kDescendBelow = 0.125F;
constexpr float kProjectAbove = 0.9F;
// No multiplier holds a link that swings faster.
constexpr float kMaxWhip = 1;

// A group that has to climb again this soon waits twice as long before its next descent.
constexpr float kRelapseSeconds = 10;
constexpr float kMaxPatience = 128;  // s
// Likewise for a budget: a group climbs only to a level that leaves some of it.
constexpr float kShareToClimb = 0.75F;

// Until they are measured, in work for each row: of a direct sub-step, and of a projection.
constexpr float kTypicalDirectCost = 24;
constexpr float kTypicalProjectionCost = 32;
// Before a system that was too large is tried again.
constexpr float kRetrySeconds = 16;

constexpr Signature kLinearHolds = SignatureWhere(
    [](const AtomTraits& atom) { return IsLinear(atom.kind) && !IsDrive(atom.kind); });

QualityLevel Below(QualityLevel level) {
  TAUT_ASSERT(level != QualityLevel::kOwn);
  return static_cast<QualityLevel>(static_cast<int>(level) - 1);
}
QualityLevel Above(QualityLevel level) {
  TAUT_ASSERT(level != QualityLevel::kDirect);
  return static_cast<QualityLevel>(static_cast<int>(level) + 1);
}

// For the direct level, what it falls back to.
int MultiplierAt(const Group& group, QualityLevel level) {
  if (level == QualityLevel::kDirect && group.work_budget == 0) level = QualityLevel::kTimes16;
  return std::max(group.multiplier, level == QualityLevel::kTimes4    ? 4
                                    : level == QualityLevel::kTimes16 ? 16
                                                                      : 1);
}

// For each row, in a tick.
float CostAt(const SubstepSettings& substep_settings, const Group& group, QualityLevel level) {
  if (level != QualityLevel::kDirect) {
    return static_cast<float>(PassesPerTick(substep_settings) * MultiplierAt(group, level));
  }
  const float measured = group.control.direct_cost;
  return static_cast<float>(substep_settings.substeps) *
         (measured > 0 ? measured : kTypicalDirectCost);
}

// Whether the loads are expected to stay within `share` of the tolerance.
bool Suffices(const Group& group, const ErrorEstimate& estimate, QualityLevel level, float share) {
  if (level == QualityLevel::kDirect) return true;
  return estimate.whip < share * kMaxWhip &&
         estimate.sag < share * group.tolerance * static_cast<float>(MultiplierAt(group, level));
}

void NoteDirectCost(const State& state, const GroupState& figures, ToleranceControl& control) {
  if (figures.fallback == Fallback::kTooLarge) {
    control.barred_seconds = kRetrySeconds;
  } else if (control.barred_seconds > 0) {
    control.barred_seconds = Max(control.barred_seconds - state.tick_seconds(), 0);
  } else if (control.level == QualityLevel::kDirect && figures.rows > 0) {
    const float cost =
        static_cast<float>(figures.work) /
        (static_cast<float>(figures.rows) * static_cast<float>(state.substep_settings.substeps));
    control.direct_cost += (control.direct_cost > 0 ? 0.125F : 1) * (cost - control.direct_cost);
  }
}

void Climb(const ErrorEstimate& estimate, Group& group) {
  ToleranceControl& control = group.control;
  if (control.seconds_since_descent < kRelapseSeconds) {
    control.patience = Min(2 * control.patience, kMaxPatience);
    control.seconds_since_descent = kRelapseSeconds;
  }
  // A gap is expected to shrink as the multiplier grows.
  ErrorEstimate expected = estimate;
  expected.sag = Max(estimate.sag, estimate.gap * static_cast<float>(MultiplierOf(group)));
  do {
    control.wanted = Above(control.wanted);
  } while (!Suffices(group, expected, control.wanted, kClimbAbove));
}

}  // namespace

int MultiplierOf(const Group& group) {
  return group.tolerance > 0 ? MultiplierAt(group, group.control.level) : group.multiplier;
}

void ErrorEstimate::Add(const State& state, uint32_t joint_slot) {
  const Joint& joint = state.joints[joint_slot];
  if (joint.flags.mending) return;
  gap = Max(gap, RigidGapOf(state, joint_slot));
  // A spring or a drive carries its load at any level.
  if ((joint.rigid_atoms & kLinearHolds) == 0) return;
  const SubstepSettings& substep_settings = state.substep_settings;
  const float h = state.tick_seconds() / static_cast<float>(substep_settings.substeps);
  const Vec3 pull = (h * h) * state.joint_loads[joint_slot].force;
  Vec3 give;
  for (const auto& [slot, anchor] :
       {std::pair(joint.a, joint.anchor_a), std::pair(joint.b, joint.anchor_b)}) {
    const Body& body = state.bodies[slot];
    const Quat axes = state.motions[slot].rotation * body.principal_axes;
    const Vec3 arm = Unrotate(body.principal_axes, anchor);
    const Vec3 turn = Scale(body.inverse_moments, Cross(arm, Unrotate(axes, pull)));
    give += body.inverse_mass * pull + Rotate(axes, Cross(turn, arm));
    // The mean over the two ways in which a turn can move the anchor.
    const float arm_squared = LengthSquared(arm);
    const float turning = Dot(body.inverse_moments, Splat(arm_squared) - Scale(arm, arm)) / 2;
    if (arm_squared > 0) whip = Max(whip, Length(pull) * turning / std::sqrt(arm_squared));
  }
  sag = Max(sag, Length(give) * (1 - substep_settings.damping) / Max(substep_settings.tau, 1e-6F));
}

void ErrorEstimate::AddContact(const State& state, uint32_t a, uint32_t b) {
  const uint32_t pair = state.pairs.Find(a, b);
  if (pair == kNone) return;  // one of them was set aside
  float force = 0;
  for (uint32_t slot = state.pairs[pair].manifold; slot != kNone;
       slot = state.manifolds[slot].next) {
    for (const float point : state.manifolds[slot].normal_force) force += point;
  }
  const float inverse_masses = state.bodies[a].inverse_mass + state.bodies[b].inverse_mass;
  sag = Max(sag, force * inverse_masses * SinkingPerLoad(state));
}

void FitLevelToBudget(const SubstepSettings& substep_settings, uint32_t rows, Group& group) {
  ToleranceControl& control = group.control;
  const auto affordable = [&](QualityLevel level) {
    if (level == QualityLevel::kDirect && control.barred_seconds > 0) return false;
    if (group.work_budget == 0) return true;
    const float share = level > control.level ? kShareToClimb : 1;
    return CostAt(substep_settings, group, level) * static_cast<float>(rows) <=
           share * static_cast<float>(group.work_budget);
  };
  QualityLevel level = control.wanted;
  while (level != QualityLevel::kOwn && !affordable(level)) level = Below(level);
  control.level = level;
}

bool ReviewLevel(const State& state, const ErrorEstimate& estimate, const GroupState& figures,
                 Group& group) {
  ToleranceControl& control = group.control;
  NoteDirectCost(state, figures, control);
  control.seconds_since_descent =
      Min(control.seconds_since_descent + state.tick_seconds(), kRelapseSeconds);
  // Iterating is pointless where it costs more than the direct solver.
  const auto worthwhile = [&](QualityLevel level) {
    return level == QualityLevel::kOwn ||
           CostAt(state.substep_settings, group, level) <=
               CostAt(state.substep_settings, group, QualityLevel::kDirect);
  };

  bool calm = false;
  if (estimate.gap > kClimbAbove * group.tolerance ||
      !Suffices(group, estimate, control.wanted, kClimbAbove)) {
    if (control.wanted != QualityLevel::kDirect) Climb(estimate, group);
    while (!worthwhile(control.wanted)) control.wanted = Above(control.wanted);
  } else if (control.wanted != QualityLevel::kOwn) {
    QualityLevel lower = Below(control.wanted);
    while (!worthwhile(lower)) lower = Below(lower);
    calm = estimate.gap < kDescendBelow * group.tolerance &&
           Suffices(group, estimate, lower, kClimbAbove / 2);
    if (calm && control.calm_seconds >= control.patience) {
      control.wanted = lower;
      control.seconds_since_descent = 0;
      calm = false;
    }
  }
  control.calm_seconds = calm ? control.calm_seconds + state.tick_seconds() : 0;

  const float projected =
      static_cast<float>(figures.work) + kTypicalProjectionCost * static_cast<float>(figures.rows);
  return estimate.gap > kProjectAbove * group.tolerance &&
         (group.work_budget == 0 || projected <= static_cast<float>(group.work_budget));
}

}  // namespace taut
