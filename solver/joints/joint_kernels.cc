// The passes over joints, with one joint to a lane. A bundle's joints have the same kinds of atom.
#include <cstddef>

#include "solver/core/dispatch.h"
#include "solver/core/prefetch.h"
#include "solver/rows/kernels.h"
#include "solver/state/object_hash.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/joints/joint_kernels.cc"
#include "hwy/foreach_target.h"
#include "solver/joints/breaking-inl.h"
#include "solver/joints/inspection-inl.h"
#include "solver/joints/joint_kernels.h"
#include "solver/joints/joint_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {
namespace {

HWY_INLINE void ScatterVelocities(const TwistPair& v, const BodyRows& rows, const Bundle& bundle) {
  ScatterTwist(v.a, AddressesOf(rows.velocity, bundle.a.data()));
  ScatterTwist(v.b, AddressesOf(rows.velocity, bundle.b.data()));
}

template <bool kIsPoint>
struct JointPasses {
  // Counts the impulses of the sub-step that has just ended.
  HWY_INLINE static void AddUpLoad(const Bundle& bundle) {
    JointLanes& joint = LanesOf(bundle);
    const Reaction reaction = SumOfReactions<kIsPoint>(bundle);
    joint.force_sum = joint.force_sum + reaction.force;
    if constexpr (!kIsPoint) {
      joint.torque_sum =
          AddCross(joint.torque_sum + reaction.torque_b, reaction.force, joint.arm_b);
    }
  }

  // Moves the rows to the bodies' present poses, and notes what the warm start then lacks.
  template <bool kFirst>
  HWY_FLATTEN static void Refresh(const BodyRows& rows, const Bundle& bundle) {
    JointLanes& joint = LanesOf(bundle);
    const PoseRows bodies = GatherPoses(rows, bundle);
    if (kFirst || Any(hn::Or(HasNewInertia(bodies.a), HasNewInertia(bodies.b)))) {
      LoadInertia(rows, bundle);
    }
    JointPose pose = PoseOf<kIsPoint>(bodies, bundle);
    CoupleRows<kIsPoint>(bundle, pose);
    if constexpr (!kIsPoint) joint.arm_b = pose.arm_b;
    Reaction before = {Zero3(), Zero3(), Zero3()};
    Reaction after = before;
    ForEachAtom<kIsPoint>(bundle, [&](auto& atom, AtomKind kind) HWY_ATTR {
      if constexpr (!kFirst) AddReaction(atom, before);
      atom.Refresh(kind, pose, joint.inertia);
      AddReaction(atom, after);
    });
    joint.owed = after - before;
  }

  // Takes back what a joint has pushed beyond its budget for the tick.
  HWY_NOINLINE static void HoldToBudget(const BodyRows& rows, const Bundle& bundle) {
    JointLanes& joint = LanesOf(bundle);
    const Reaction sum = SumOfReactions<kIsPoint>(bundle);
    Real share = AffordableShare(joint.force_sum, sum.force, joint.impulse_budget);
    if constexpr (!kIsPoint) {
      const Lane3 torque = AddCross(sum.torque_b, sum.force, joint.arm_b);
      share = Lesser(share, AffordableShare(joint.torque_sum, torque, joint.angular_budget));
    }
    joint.overloaded = Select(share < All(1), All(1), All(0));
    if (!Any(share < All(1))) return;
    ForEachAtom<kIsPoint>(bundle, [&](auto& atom, AtomKind /*kind*/)
                                      HWY_ATTR { atom.impulse = share * atom.impulse; });
    const Real back = share - All(1);
    TwistPair v = GatherVelocities(rows, bundle);
    v.Push(joint.inertia, {back * sum.force, back * sum.torque_a, back * sum.torque_b});
    ScatterVelocities(v, rows, bundle);
  }

  static void Prepare(const SolveContext& context, const Softness& softness, const Bundle& bundle) {
    if (bundle.yields) LoadBudgets(*context.state, bundle);
    LoadJoints<kIsPoint>(context, softness, bundle);
    Refresh<true>(context.rows, bundle);
    TwistPair v = GatherVelocities(context.rows, bundle);
    v.Push(LanesOf(bundle).inertia, LanesOf(bundle).owed);
    ScatterVelocities(v, context.rows, bundle);
  }

  // The rows are refreshed in the relaxed pass, just after the bodies move, and serve the next
  // biased pass too. As in RATTLE (Andersen 1983), a swing then keeps its energy.
  template <bool kBiased>
  HWY_FLATTEN static void Solve(const BodyRows& rows, const Pass& pass,
                                const RowSolver<kBiased>& solver, const Bundle& bundle) {
    const JointLanes& joint = LanesOf(bundle);
    const bool new_substep = kBiased && !pass.repeat && pass.substep > 0;
    if (new_substep) AddUpLoad(bundle);
    if (!kBiased && !pass.repeat) Refresh<false>(rows, bundle);
    TwistPair v = GatherVelocities(rows, bundle);
    if (new_substep) v.Push(joint.inertia, joint.owed);
    ForEachAtom<kIsPoint>(bundle, [&](auto& atom, AtomKind /*kind*/)
                                      HWY_ATTR { atom.Solve(solver, joint.inertia, v); });
    ScatterVelocities(v, rows, bundle);
    if (bundle.yields) HoldToBudget(rows, bundle);
  }

  static void Run(const SolveContext& context, const Pass& pass, const Softness& softness,
                  const Bundle& bundle) {
    if (pass.kind == PassKind::kPrepare) return Prepare(context, softness, bundle);
    if (pass.kind == PassKind::kBiased) {
      return Solve(context.rows, pass, RowSolver<true>(softness, context.inverse_h), bundle);
    }
    Solve(context.rows, pass, RowSolver<false>(softness, context.inverse_h), bundle);
  }

  static uint64_t Store(const SolveContext& context, const Bundle& bundle) {
    State& state = *context.state;
    AtomCursor cursor(state, bundle);
    ForEachAtom<kIsPoint>(bundle, [&](const auto& atom, AtomKind /*kind*/) HWY_ATTR {
      const SpilledVectors forces =
          Spill(FiniteOrZero(All(context.inverse_h) * AsRows(atom.impulse)));
      for (uint32_t lane = 0; lane < bundle.count; ++lane) {
        if (Bundle::Has(bundle.rejected, lane)) continue;
        state.atoms.Edit(cursor.slots[lane]).force = forces[lane];
      }
      cursor.Advance(state);
    });

    AddUpLoad(bundle);
    const JointLanes& joint = LanesOf(bundle);
    const Real rate = All(static_cast<float>(state.settings.tick_rate));
    const SpilledVectors forces = Spill(FiniteOrZero(rate * joint.force_sum));
    const SpilledVectors torques =
        Spill(kIsPoint ? Zero3() : FiniteOrZero(rate * joint.torque_sum));
    uint64_t hash_gain = 0;
    for (uint32_t lane = 0; lane < bundle.count; ++lane) {
      if (Bundle::Has(bundle.rejected, lane)) continue;
      JointLoad& load = state.joint_loads.Edit(bundle.items[lane]);
      load.force = forces[lane];
      load.torque = torques[lane];
      hash_gain += ReplaceHash(load.hash, HashJoint(state, bundle.items[lane]));
    }
    return hash_gain;
  }
};

// Bundles lie side by side, and most are as long as the one before.
HWY_INLINE void PrefetchNext(const Pass& pass, const Bundle& bundle) {
  constexpr size_t kMovesA = offsetof(JointLanes, moves_a);
  constexpr size_t kInertia = offsetof(JointLanes, inertia);
  constexpr size_t kAlwaysUsed = kInertia + offsetof(InertiaPair, has_locks);
  const std::byte* next = (&bundle + 1)->lanes;
  if (pass.kind != PassKind::kBiased) PrefetchBytes(next + kMovesA, kInertia - kMovesA);
  PrefetchBytes(next + kAlwaysUsed, next - bundle.lanes - kAlwaysUsed);
}

void Run(const SolveContext& context, const Pass& pass, const Softness& softness,
         std::span<const Bundle> bundles) {
  for (const Bundle& bundle : bundles) {
    if (context.past_cache && &bundle != &bundles.back()) PrefetchNext(pass, bundle);
    if (bundle.variant == kPointOnly) {
      JointPasses<true>::Run(context, pass, softness, bundle);
    } else {
      JointPasses<false>::Run(context, pass, softness, bundle);
    }
  }
}

uint64_t Store(const SolveContext& context, std::span<const Bundle> bundles) {
  uint64_t hash_gain = 0;
  for (const Bundle& bundle : bundles) {
    hash_gain += bundle.variant == kPointOnly ? JointPasses<true>::Store(context, bundle)
                                              : JointPasses<false>::Store(context, bundle);
  }
  return hash_gain;
}

ConstraintKernels Table() { return {BytesPerBundle, Run, InspectJoints, Store}; }

}  // namespace
}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace taut {

float AffordableShare(const Vec3& spent, const Vec3& impulse, float budget) {
  using N_SCALAR::All;
  return N_SCALAR::Spill(AffordableShare(All(spent), All(impulse), All(budget)))[0];
}

ConstraintKernels GetJointKernels(SimdLevel level) { return TAUT_FOR_SIMD_LEVEL(level, Table)(); }

}  // namespace taut
#endif
