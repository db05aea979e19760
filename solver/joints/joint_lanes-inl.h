// How a bundle of joints lies in memory, and how it gets there from the state.
#include <bit>
#include <cstddef>

#if defined(TAUT_SOLVER_JOINTS_JOINT_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_JOINTS_JOINT_LANES_INL_H_
#undef TAUT_SOLVER_JOINTS_JOINT_LANES_INL_H_
#else
#define TAUT_SOLVER_JOINTS_JOINT_LANES_INL_H_
#endif

#include "solver/joints/atoms-inl.h"
#include "solver/joints/breaking.h"
#include "solver/state/tolerances.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

// The bundle's atoms follow this, in the order of their kinds.
struct JointLanes {
  Real impulse_budget, angular_budget;  // as in BreakBudget; set only if the bundle yields
  Real overloaded;                      // likewise: 1 where the latest pass ran into either
  Real moves_a;                         // 0 where the parent dominates, else 1
  Lane3 anchor_a, anchor_b;
  Lane3 offset;  // between the centres, as the tick began
  InertiaPair inertia;
  // The bodies carry the warm start from one sub-step to the next along the rows that the impulses
  // were applied on. This brings it to the refreshed rows.
  Reaction owed;
  Lane3 force_sum;  // of the sub-steps' impulses on B
  // A joint that is only a point has none of the rest.
  Lane3 torque_sum, arm_b;
  Real pinned, aligned;  // as in JointPose
  LaneQuat frame_a, frame_b;
};

inline constexpr Signature kLocks =
    SignatureWhere([](const AtomTraits& atom) { return atom.role == AtomRole::kLock; });
inline constexpr Signature kPointOnly = SignatureOf(AtomKind::kPoint);

constexpr size_t HeaderBytes(Signature signature) {
  return signature == kPointOnly ? offsetof(JointLanes, torque_sum) : sizeof(JointLanes);
}

HWY_INLINE JointLanes& LanesOf(const Bundle& bundle) {
  return *reinterpret_cast<JointLanes*>(bundle.lanes);
}

// Calls visit(atom, kind). Ball sockets are common enough to be compiled on their own.
template <bool kIsPoint>
HWY_INLINE void ForEachAtom(const Bundle& bundle, auto&& visit) {
  if constexpr (kIsPoint) {
    visit(*reinterpret_cast<PointAtom*>(bundle.lanes + HeaderBytes(kPointOnly)), AtomKind::kPoint);
  } else {
    std::byte* next = bundle.lanes + sizeof(JointLanes);
    for (Signature left = bundle.variant; left != 0; left &= left - 1) {
      const auto kind = static_cast<AtomKind>(std::countr_zero(left));
      WithAtomType(kind, [&]<typename Type>(Type* /*tag*/) HWY_ATTR {
        visit(*reinterpret_cast<Type*>(next), kind);
        next += sizeof(Type);
      });
    }
  }
}

HWY_INLINE void AddReaction(const auto& atom, Reaction& sum) {
  atom.rows.AddReaction(atom.impulse, sum);
}
HWY_INLINE void AddReaction(const LimitAtom& atom, Reaction& sum) {
  if (Any(atom.impulse != All(0))) atom.rows.AddReaction(atom.impulse, sum);
}

template <bool kIsPoint>
HWY_INLINE Reaction SumOfReactions(const Bundle& bundle) {
  Reaction sum = {Zero3(), Zero3(), Zero3()};
  ForEachAtom<kIsPoint>(
      bundle, [&](const auto& atom, AtomKind /*kind*/) HWY_ATTR { AddReaction(atom, sum); });
  return sum;
}

inline size_t BytesPerBundle(Signature signature) {
  size_t bytes = HeaderBytes(signature);
  for (; signature != 0; signature &= signature - 1) {
    WithAtomType(static_cast<AtomKind>(std::countr_zero(signature)),
                 [&]<typename Type>(Type* /*tag*/) HWY_ATTR { bytes += sizeof(Type); });
  }
  return bytes;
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

HWY_INLINE Lane3 AsRows(const Lane3& impulse) { return impulse; }
HWY_INLINE Lane3 AsRows(Real impulse) { return {impulse, All(0), All(0)}; }
HWY_INLINE void SetRows(const Lane3& rows, Lane3& impulse) { impulse = rows; }
HWY_INLINE void SetRows(const Lane3& rows, Real& impulse) { impulse = rows.x; }

HWY_INLINE LaneFeel LoadFeel(const SolveContext& context, const Softness& rigid,
                             const Bundle& bundle, const AtomCursor& cursor) {
  std::array<LaneValues, 4> values;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const Joint& joint = context.state->joints[bundle.items[lane]];
    const Softness own =
        joint.flags.mending ? Softness{1, Min(joint.mending_rate, rigid.bias_rate)} : rigid;
    const RowFeel feel = ResolveFeel(context.state->atoms[cursor.slots[lane]].feel,
                                     context.settings, own, context.h);
    values[0][lane] = feel.damping;
    values[1][lane] = feel.bias_rate;
    values[2][lane] = feel.compliance;
    values[3][lane] = static_cast<float>(feel.softness_kind);
  }
  return {Fill(values[0]), Fill(values[1]), Fill(values[2]), Fill(values[3])};
}

template <bool kIsPoint>
HWY_INLINE void LoadAtoms(const SolveContext& context, const Softness& rigid, const Bundle& bundle,
                          bool has_feel) {
  const State& state = *context.state;
  AtomCursor cursor(state, bundle);
  ForEachAtom<kIsPoint>(bundle, [&](auto& atom, AtomKind /*kind*/) HWY_ATTR {
    const Addresses records = AddressesOf(state.atoms.data(), cursor.slots.data());
    atom.feel = has_feel
                    ? LoadFeel(context, rigid, bundle, cursor)
                    : LaneFeel{All(rigid.damping), All(rigid.rigid_bias_rate()), All(0), All(0)};
    SetRows(All(context.h) * ToVector(Gather(records, offsetof(Atom, force))), atom.impulse);
    if constexpr (requires { atom.parameters; }) {
      const auto [parameters, shape] = GatherEight(records, offsetof(Atom, parameters));
      atom.parameters = parameters;
      atom.shape = shape;
    }
    // The first refresh moves these aside before it sets them.
    if constexpr (requires { atom.bias; }) {
      SetRows(Zero3(), atom.bias);
    } else {
      atom.value = All(0);
    }
    cursor.Advance(state);
  });
}

HWY_NOINLINE inline void LoadLocks(const BodyRows& rows, const Bundle& bundle, InertiaPair& pair) {
  for (uint32_t lane = 0; lane < bundle.count; ++lane) {
    pair.has_locks |= rows.locks[bundle.a[lane]].any() || rows.locks[bundle.b[lane]].any();
  }
  if (!pair.has_locks) return;
  const Twist a = FreeAxes(rows.locks, bundle.a.data());
  const Twist b = FreeAxes(rows.locks, bundle.b.data());
  pair.free_a = a.linear;
  pair.free_b = b.linear;
  pair.lock_count =
      CountLocks(a.linear) + CountLocks(a.angular) + CountLocks(b.linear) + CountLocks(b.angular);
}

HWY_INLINE void LoadInertia(const BodyRows& rows, const Bundle& bundle) {
  JointLanes& joint = LanesOf(bundle);
  const auto [mass, i] = GatherInertia(AddressesOf(rows.mass, bundle.a.data()));
  const Real s = joint.moves_a;
  joint.inertia.a = {s * mass, {s * i.xx, s * i.yy, s * i.zz, s * i.xy, s * i.xz, s * i.yz}};
  joint.inertia.b = GatherInertia(AddressesOf(rows.mass, bundle.b.data()));
  joint.inertia.has_locks = false;
  if (rows.locks != nullptr) LoadLocks(rows, bundle, joint.inertia);
}

HWY_INLINE TwistPair GatherVelocities(const BodyRows& rows, const Bundle& bundle) {
  return {GatherTwist(AddressesOf(rows.velocity, bundle.a.data())),
          GatherTwist(AddressesOf(rows.velocity, bundle.b.data()))};
}

struct PoseRows {
  Octet a, b;
};

HWY_INLINE PoseRows GatherPoses(const BodyRows& rows, const Bundle& bundle) {
  return {GatherEight(AddressesOf(rows.pose, bundle.a.data())),
          GatherEight(AddressesOf(rows.pose, bundle.b.data()))};
}

// Its arms and its gap alone.
HWY_INLINE JointPose AnchorsOf(const PoseRows& bodies, const Bundle& bundle) {
  const JointLanes& joint = LanesOf(bundle);
  const Lane3 shift = ToVector(bodies.b.low) - ToVector(bodies.a.low);
  JointPose pose;
  pose.arm_a = Rotate(ToQuat(bodies.a.high), joint.anchor_a);
  pose.arm_b = Rotate(ToQuat(bodies.b.high), joint.anchor_b);
  pose.gap = (joint.offset + (pose.arm_b - pose.arm_a)) + shift;
  return pose;
}

HWY_INLINE void AddFrames(const PoseRows& bodies, const Bundle& bundle, JointPose& pose) {
  pose.frame_a = ToQuat(bodies.a.high) * LanesOf(bundle).frame_a;
  pose.frame_b = ToQuat(bodies.b.high) * LanesOf(bundle).frame_b;
  pose.axes_a = ToAxes(pose.frame_a);
  pose.axis_b = ToAxes(pose.frame_b).x;
  pose.pinned = pose.aligned = All(0);
}

template <bool kIsPoint>
HWY_INLINE JointPose PoseOf(const PoseRows& bodies, const Bundle& bundle) {
  JointPose pose = AnchorsOf(bodies, bundle);
  if constexpr (!kIsPoint) AddFrames(bodies, bundle, pose);
  return pose;
}

// From here on, the rows of limits and drives carry the locks' impulses along; see Row. That is for
// rows that are solved one at a time.
template <bool kIsPoint>
HWY_INLINE void CoupleRows(const Bundle& bundle, JointPose& pose) {
  if (kIsPoint || (bundle.variant & ~kLocks) == 0) return;
  const JointLanes& joint = LanesOf(bundle);
  const LinearBlock point = {pose.arm_a + pose.gap, pose.arm_b};
  pose.pinned = joint.pinned;
  pose.aligned = joint.aligned;
  pose.point_mass = Inverse(
      joint.inertia.Usable(point.InverseEffectiveMass(joint.inertia), LinearBlock::kAngular));
}

HWY_INLINE Mask LanesIn(Bundle::LaneSet set) {
  const std::array<uint8_t, 8> bytes = {static_cast<uint8_t>(set), static_cast<uint8_t>(set >> 8)};
  return hn::LoadMaskBits(RealTag(), bytes.data());
}

// As JointToleranceOf. A joint that is breaking has none.
HWY_INLINE Real TolerancesOf(const SolveContext& context, const Bundle& bundle) {
  Real tolerance = All(context.settings.joint_tolerance);
  if (bundle.own_tolerances) {
    LaneValues values;
    for (size_t lane = 0; lane < kLanes; ++lane) {
      values[lane] = JointToleranceOf(*context.state, context.settings,
                                      context.state->joints[bundle.items[lane]]);
    }
    tolerance = Fill(values);
  }
  return bundle.yields ? Select(LanesOf(bundle).overloaded > All(0), All(kInfinity), tolerance)
                       : tolerance;
}

HWY_NOINLINE inline void LoadBudgets(const State& state, const Bundle& bundle) {
  LaneValues impulses, angular_impulses;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const BreakBudget budget = BreakBudgetOf(state, bundle.items[lane]);
    impulses[lane] = budget.impulse;
    angular_impulses[lane] = budget.angular_impulse;
  }
  LanesOf(bundle).overloaded = All(0);
  LanesOf(bundle).impulse_budget = Fill(impulses);
  LanesOf(bundle).angular_budget = Fill(angular_impulses);
}

template <bool kIsPoint>
HWY_INLINE void LoadJoints(const SolveContext& context, const Softness& rigid,
                           const Bundle& bundle) {
  const State& state = *context.state;
  JointLanes& joint = LanesOf(bundle);
  const Addresses records = AddressesOf(&state.joints[0], bundle.items.data());
  std::array<LaneValues, 3> offsets;
  LaneValues moves_a, pinned, aligned;
  bool has_feel = false;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const Joint& record = state.joints[bundle.items[lane]];
    const Vec3 offset = state.CenterOf(record, record.b) - state.CenterOf(record, record.a);
    offsets[0][lane] = offset.x;
    offsets[1][lane] = offset.y;
    offsets[2][lane] = offset.z;
    has_feel |= record.rigid_atoms != record.signature || record.flags.mending;
    pinned[lane] = (record.rigid_atoms & SignatureOf(AtomKind::kPoint)) != 0 ? 1 : 0;
    aligned[lane] = (record.rigid_atoms & SignatureOf(AtomKind::kAngleLock)) != 0 ? 1 : 0;
    moves_a[lane] = record.parent_dominates ? 0 : 1;
  }
  joint.offset = {Fill(offsets[0]), Fill(offsets[1]), Fill(offsets[2])};
  const auto [anchor_a, anchor_b] = GatherEight(records, offsetof(Joint, anchor_a));
  joint.anchor_a = ToVector(anchor_a);
  joint.anchor_b = ToVector(anchor_b);
  joint.moves_a = Fill(moves_a);
  joint.force_sum = Zero3();
  if constexpr (!kIsPoint) {
    joint.torque_sum = Zero3();
    joint.pinned = Fill(pinned);
    joint.aligned = Fill(aligned);
    const auto [frame_a, frame_b] = GatherEight(records, offsetof(Joint, frame_a));
    joint.frame_a = ToQuat(frame_a);
    joint.frame_b = ToQuat(frame_b);
  }
  LoadAtoms<kIsPoint>(context, rigid, bundle, has_feel);
}

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_JOINTS_JOINT_LANES_INL_H_
