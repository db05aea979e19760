// The passes over joints, with one joint to a lane. A bundle's joints have the same kinds of atom.
#include <cstddef>

#include "solver/dynamics/kernels.h"
#include "solver/simd/dispatch.h"
#include "solver/state/object_hash.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/dynamics/joint_kernels.cc"
#include "hwy/foreach_target.h"
#include "solver/constraints/atoms-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {
namespace {

template <typename... Atoms>
struct AtomList {
  static size_t Bytes(Signature signature) {
    return (... + ((signature & SignatureOf(Atoms::kKind)) != 0 ? sizeof(Atoms) : 0));
  }

  // The atoms of `signature` lie one after another from `next`.
  HWY_INLINE static void ForEach(Signature signature, std::byte* next, auto&& visit) {
    (..., Visit<Atoms>(signature, next, visit));
  }

  template <typename Kind>
  HWY_INLINE static void Visit(Signature signature, std::byte*& next, auto&& visit) {
    if ((signature & SignatureOf(Kind::kKind)) == 0) return;
    visit(*reinterpret_cast<Kind*>(next));
    next += sizeof(Kind);
  }
};

// In the order of AtomKind.
using AllAtoms = AtomList<TwistLimitAtom, ConeLimitAtom, AxisLockAtom, AngleLockAtom, PointAtom>;

// A bundle's lanes hold this, then the frames if any atom needs them, and then the atoms.
struct JointLanes {
  InertiaPair inertia;
  Lane3 anchor_a, anchor_b;
  Lane3 offset;  // between the centres, as the tick began
  // The bodies carry the warm start from one sub-step to the next along the rows that the impulses
  // were applied on. These torques bring it to the refreshed rows.
  Lane3 owed_a, owed_b;
};

struct Frames {
  LaneQuat a, b;
};

constexpr bool NeedsFrames(Signature signature) {
  return signature != SignatureOf(AtomKind::kPoint);
}
constexpr size_t HeaderBytes(Signature signature) {
  return sizeof(JointLanes) + (NeedsFrames(signature) ? sizeof(Frames) : 0);
}
size_t BytesPerBundle(Signature signature) {
  return HeaderBytes(signature) + AllAtoms::Bytes(signature);
}

HWY_INLINE JointLanes& LanesOf(const Bundle& bundle) {
  return *reinterpret_cast<JointLanes*>(bundle.lanes);
}
HWY_INLINE Frames& FramesOf(const Bundle& bundle) {
  return *reinterpret_cast<Frames*>(bundle.lanes + sizeof(JointLanes));
}
HWY_INLINE void ForEachAtom(const Bundle& bundle, auto&& visit) {
  AllAtoms::ForEach(bundle.variant, bundle.lanes + HeaderBytes(bundle.variant), visit);
}

HWY_INLINE TwistPair GatherVelocities(const BodyRows& rows, const Bundle& bundle) {
  return {GatherTwist(AddressesOf(rows.velocity, bundle.a.data())),
          GatherTwist(AddressesOf(rows.velocity, bundle.b.data()))};
}

HWY_INLINE void ScatterVelocities(const TwistPair& v, const BodyRows& rows, const Bundle& bundle) {
  ScatterTwist(v.a, AddressesOf(rows.velocity, bundle.a.data()));
  ScatterTwist(v.b, AddressesOf(rows.velocity, bundle.b.data()));
}

HWY_INLINE Reaction SumOfReactions(const Bundle& bundle) {
  Reaction sum = {Zero3(), Zero3(), Zero3()};
  ForEachAtom(bundle, [&](const auto& atom) HWY_ATTR { atom.AddReaction(sum); });
  return sum;
}

HWY_INLINE void Refresh(const BodyRows& rows, const Bundle& bundle) {
  const JointLanes& joint = LanesOf(bundle);
  const Addresses a = AddressesOf(rows.pose, bundle.a.data());
  const Addresses b = AddressesOf(rows.pose, bundle.b.data());
  const LaneQuat rotation_a = ToQuat(Gather(a, offsetof(PoseRow, rotation)));
  const LaneQuat rotation_b = ToQuat(Gather(b, offsetof(PoseRow, rotation)));
  const Lane3 shift =
      ToVector(Gather(b, offsetof(PoseRow, shift))) - ToVector(Gather(a, offsetof(PoseRow, shift)));
  JointPose pose;
  pose.arm_a = Rotate(rotation_a, joint.anchor_a);
  pose.arm_b = Rotate(rotation_b, joint.anchor_b);
  pose.gap = (joint.offset + (pose.arm_b - pose.arm_a)) + shift;
  if (!NeedsFrames(bundle.variant)) {
    return AllAtoms::ForEach(SignatureOf(AtomKind::kPoint), bundle.lanes + sizeof(JointLanes),
                             [&](auto& atom) HWY_ATTR { atom.Refresh(pose, joint.inertia); });
  }
  pose.frame_a = rotation_a * FramesOf(bundle).a;
  pose.frame_b = rotation_b * FramesOf(bundle).b;
  pose.axes_a = ToAxes(pose.frame_a);
  pose.axis_b = ToAxes(pose.frame_b).x;
  ForEachAtom(bundle, [&](auto& atom) HWY_ATTR { atom.Refresh(pose, joint.inertia); });
}

// Each lane's place in its joint's list of atoms.
struct AtomCursor {
  HWY_INLINE AtomCursor(const State& state, const Bundle& bundle) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      slots[lane] = state.joints[bundle.items[lane]].first_atom;
    }
  }
  HWY_INLINE void Advance(const State& state) {
    for (uint32_t& slot : slots) slot = state.atoms[slot].next;
  }

  std::array<uint32_t, kLanes> slots;
};

HWY_INLINE const Position& CenterOf(const State& state, const Joint& joint, uint32_t body) {
  return body == kWorldSlot ? joint.world_anchor : state.motions[body].center;
}

HWY_INLINE void LoadJoints(const SolveContext& context, const Bundle& bundle) {
  const State& state = *context.state;
  JointLanes& joint = LanesOf(bundle);
  Addresses records;
  std::array<LaneValues, 3> offsets;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const Joint& record = state.joints[bundle.items[lane]];
    records[lane] = &record;
    const Vec3 offset = CenterOf(state, record, record.b) - CenterOf(state, record, record.a);
    for (int axis = 0; axis < 3; ++axis) offsets[axis][lane] = Component(offset, axis);
  }
  joint.offset = {Fill(offsets[0]), Fill(offsets[1]), Fill(offsets[2])};
  joint.anchor_a = ToVector(Gather(records, offsetof(Joint, anchor_a)));
  joint.anchor_b = ToVector(Gather(records, offsetof(Joint, anchor_b)));
  if (NeedsFrames(bundle.variant)) {
    FramesOf(bundle) = {ToQuat(Gather(records, offsetof(Joint, frame_a))),
                        ToQuat(Gather(records, offsetof(Joint, frame_b)))};
  }
  joint.inertia = {GatherInertia(AddressesOf(context.rows.mass, bundle.a.data())),
                   GatherInertia(AddressesOf(context.rows.mass, bundle.b.data()))};
  joint.owed_a = joint.owed_b = Zero3();

  AtomCursor cursor(state, bundle);
  ForEachAtom(bundle, [&](auto& atom) HWY_ATTR {
    const Addresses atoms = AddressesOf(state.atoms.data(), cursor.slots.data());
    atom.impulse = All(context.h) * ToVector(Gather(atoms, offsetof(Atom, force)));
    if constexpr (requires { atom.parameters; }) {
      atom.parameters = ToVector(Gather(atoms, offsetof(Atom, parameters)));
    }
    cursor.Advance(state);
  });
}

HWY_FLATTEN void Prepare(const SolveContext& context, const Bundle& bundle) {
  LoadJoints(context, bundle);
  Refresh(context.rows, bundle);
  const InertiaPair& inertia = LanesOf(bundle).inertia;
  const Reaction reaction = SumOfReactions(bundle);
  TwistPair v = GatherVelocities(context.rows, bundle);
  PushA(inertia.a, reaction.force, reaction.torque_a, v.a);
  PushB(inertia.b, reaction.force, reaction.torque_b, v.b);
  ScatterVelocities(v, context.rows, bundle);
}

// The rows are refreshed in the relaxed pass, just after the bodies move, and serve the next biased
// pass too. As in RATTLE (Andersen 1983), a swing then keeps its energy.
template <bool kBiased>
HWY_FLATTEN void Solve(const SolveContext& context, const Pass& pass, const Softness& softness,
                       std::span<const Bundle> bundles) {
  const RowSolver<kBiased> solver(softness, context.inverse_h);
  const BodyRows rows = context.rows;
  for (const Bundle& bundle : bundles) {
    JointLanes& joint = LanesOf(bundle);
    if (!kBiased && !pass.repeat) {
      const Reaction before = SumOfReactions(bundle);
      Refresh(rows, bundle);
      const Reaction after = SumOfReactions(bundle);
      joint.owed_a = after.torque_a - before.torque_a;
      joint.owed_b = after.torque_b - before.torque_b;
    }
    TwistPair v = GatherVelocities(rows, bundle);
    if (kBiased && !pass.repeat) v.Turn(joint.inertia, joint.owed_a, joint.owed_b);
    ForEachAtom(bundle, [&](auto& atom) HWY_ATTR { atom.Solve(solver, joint.inertia, v); });
    ScatterVelocities(v, rows, bundle);
  }
}

void Run(const SolveContext& context, const Pass& pass, const Softness& softness,
         std::span<const Bundle> bundles) {
  switch (pass.kind) {
    case PassKind::kPrepare:
      for (const Bundle& bundle : bundles) Prepare(context, bundle);
      return;
    case PassKind::kBiased:
      return Solve<true>(context, pass, softness, bundles);
    case PassKind::kRelaxed:
      return Solve<false>(context, pass, softness, bundles);
    case PassKind::kBounce:
      return;
  }
}

uint64_t Store(const SolveContext& context, std::span<const Bundle> bundles) {
  State& state = *context.state;
  uint64_t hash_gain = 0;
  for (const Bundle& bundle : bundles) {
    AtomCursor cursor(state, bundle);
    ForEachAtom(bundle, [&](const auto& atom) HWY_ATTR {
      const SpilledVectors forces = Spill(Settled(All(context.inverse_h) * atom.impulse));
      for (uint32_t lane = 0; lane < bundle.count; ++lane) {
        state.atoms.Edit(cursor.slots[lane]).force = forces[lane];
      }
      cursor.Advance(state);
    });
    for (uint32_t lane = 0; lane < bundle.count; ++lane) {
      const uint32_t slot = bundle.items[lane];
      hash_gain += ReplaceHash(state.joint_hashes.Edit(slot), HashJoint(state, state.joints[slot]));
    }
  }
  return hash_gain;
}

ConstraintKernels Table() { return {BytesPerBundle, Run, Store}; }

}  // namespace
}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace taut {

ConstraintKernels GetJointKernels(SimdLevel level) { return TAUT_FOR_SIMD_LEVEL(level, Table)(); }

}  // namespace taut
#endif
