#include "solver/quality/ladder.h"

#include <algorithm>

#include "solver/constraints/joint_state.h"
#include "solver/dynamics/softness.h"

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
// Likewise for a budget: a group climbs only to a rung that leaves some of it.
constexpr float kShareToClimb = 0.75F;

// Until they are measured, in work for each row: of a direct sub-step, and of a projection.
constexpr float kTypicalDirectCost = 24;
constexpr float kTypicalProjectionCost = 32;
// Before a system that was too large is tried again.
constexpr float kRetrySeconds = 16;

constexpr Signature kLinearHolds =
    SignatureOf(AtomKind::kPoint) | SignatureOf(AtomKind::kDistanceLimit) |
    SignatureOf(AtomKind::kSlideXLimit) | SignatureOf(AtomKind::kSlideYLimit) |
    SignatureOf(AtomKind::kSlideZLimit);

Rung Below(Rung rung) { return static_cast<Rung>(static_cast<int>(rung) - 1); }
Rung Above(Rung rung) { return static_cast<Rung>(static_cast<int>(rung) + 1); }

// For the direct rung, what it falls back to.
int MultiplierAt(const Group& group, Rung rung) {
  if (rung == Rung::kDirect && group.work_budget == 0) rung = Rung::kTimes16;
  return std::max(group.multiplier, rung == Rung::kTimes4 ? 4 : rung == Rung::kTimes16 ? 16 : 1);
}

// For each row, in a tick.
float CostAt(const Tuning& tuning, const Group& group, Rung rung) {
  if (rung != Rung::kDirect) {
    return static_cast<float>(PassesPerTick(tuning) * MultiplierAt(group, rung));
  }
  const float measured = group.ladder.direct_cost;
  return static_cast<float>(tuning.substeps) * (measured > 0 ? measured : kTypicalDirectCost);
}

// Whether the loads are expected to stay within `share` of the tolerance.
bool Suffices(const Group& group, const Strain& strain, Rung rung, float share) {
  if (rung == Rung::kDirect) return true;
  return strain.whip < share * kMaxWhip &&
         strain.sag < share * group.tolerance * static_cast<float>(MultiplierAt(group, rung));
}

void NoteDirectCost(const State& state, const GroupState& figures, Ladder& ladder) {
  if (figures.fallback == Fallback::kTooLarge) {
    ladder.barred_seconds = kRetrySeconds;
  } else if (ladder.barred_seconds > 0) {
    ladder.barred_seconds = Max(ladder.barred_seconds - state.tick_seconds(), 0);
  } else if (ladder.rung == Rung::kDirect && figures.rows > 0) {
    const float cost =
        static_cast<float>(figures.work) /
        (static_cast<float>(figures.rows) * static_cast<float>(state.tuning.substeps));
    ladder.direct_cost += (ladder.direct_cost > 0 ? 0.125F : 1) * (cost - ladder.direct_cost);
  }
}

void Climb(const Strain& strain, Group& group) {
  Ladder& ladder = group.ladder;
  if (ladder.seconds_since_descent < kRelapseSeconds) {
    ladder.patience = Min(2 * ladder.patience, kMaxPatience);
    ladder.seconds_since_descent = kRelapseSeconds;
  }
  // A gap is expected to shrink as the multiplier grows.
  Strain expected = strain;
  expected.sag = Max(strain.sag, strain.gap * static_cast<float>(MultiplierOf(group)));
  do {
    ladder.wanted = Above(ladder.wanted);
  } while (!Suffices(group, expected, ladder.wanted, kClimbAbove));
}

}  // namespace

int MultiplierOf(const Group& group) {
  return group.tolerance > 0 ? MultiplierAt(group, group.ladder.rung) : group.multiplier;
}

void Strain::Add(const State& state, uint32_t joint_slot) {
  const Joint& joint = state.joints[joint_slot];
  if (joint.flags.mending) return;
  gap = Max(gap, RigidGapOf(state, joint_slot));
  // A spring or a drive carries its load at any rung.
  if ((joint.rigid_atoms & kLinearHolds) == 0) return;
  const Tuning& tuning = state.tuning;
  const float h = state.tick_seconds() / static_cast<float>(tuning.substeps);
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
  sag = Max(sag, Length(give) * (1 - tuning.damping) / Max(tuning.tau, 1e-6F));
}

void Strain::AddContact(const State& state, uint32_t a, uint32_t b) {
  const uint32_t pair = state.pairs.Find(a, b);
  if (pair == kNone) return;  // one of them was set aside
  float force = 0;
  for (uint32_t slot = state.pairs[pair].manifold; slot != kNone;
       slot = state.manifolds[slot].next) {
    for (const float point : state.manifolds[slot].normal_force) force += point;
  }
  const float inverse_h = static_cast<float>(state.tuning.substeps) / state.tick_seconds();
  const Softness softness = SoftnessOf(state, inverse_h, Priority::kDynamicContact, 1);
  const float mobility = state.bodies[a].inverse_mass + state.bodies[b].inverse_mass;
  sag = Max(sag, force * mobility * (1 - softness.damping) / (softness.bias_rate * inverse_h));
}

void FitRungToBudget(const Tuning& tuning, uint32_t rows, Group& group) {
  Ladder& ladder = group.ladder;
  const auto affordable = [&](Rung rung) {
    if (rung == Rung::kDirect && ladder.barred_seconds > 0) return false;
    if (group.work_budget == 0) return true;
    const float share = rung > ladder.rung ? kShareToClimb : 1;
    return CostAt(tuning, group, rung) * static_cast<float>(rows) <=
           share * static_cast<float>(group.work_budget);
  };
  Rung rung = ladder.wanted;
  while (rung != Rung::kOwn && !affordable(rung)) rung = Below(rung);
  ladder.rung = rung;
}

bool ReviewRung(const State& state, const Strain& strain, const GroupState& figures, Group& group) {
  Ladder& ladder = group.ladder;
  NoteDirectCost(state, figures, ladder);
  ladder.seconds_since_descent =
      Min(ladder.seconds_since_descent + state.tick_seconds(), kRelapseSeconds);
  // Iterating is pointless where it costs more than the direct solver.
  const auto worthwhile = [&](Rung rung) {
    return rung == Rung::kOwn ||
           CostAt(state.tuning, group, rung) <= CostAt(state.tuning, group, Rung::kDirect);
  };

  bool calm = false;
  if (strain.gap > kClimbAbove * group.tolerance ||
      !Suffices(group, strain, ladder.wanted, kClimbAbove)) {
    if (ladder.wanted != Rung::kDirect) Climb(strain, group);
    while (!worthwhile(ladder.wanted)) ladder.wanted = Above(ladder.wanted);
  } else if (ladder.wanted != Rung::kOwn) {
    Rung lower = Below(ladder.wanted);
    while (!worthwhile(lower)) lower = Below(lower);
    calm = strain.gap < kDescendBelow * group.tolerance &&
           Suffices(group, strain, lower, kClimbAbove / 2);
    if (calm && ladder.calm_seconds >= ladder.patience) {
      ladder.wanted = lower;
      ladder.seconds_since_descent = 0;
      calm = false;
    }
  }
  ladder.calm_seconds = calm ? ladder.calm_seconds + state.tick_seconds() : 0;

  const float projected =
      static_cast<float>(figures.work) + kTypicalProjectionCost * static_cast<float>(figures.rows);
  return strain.gap > kProjectAbove * group.tolerance &&
         (group.work_budget == 0 || projected <= static_cast<float>(group.work_budget));
}

}  // namespace taut
