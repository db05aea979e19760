#include "solver/direct/atom_kernels.h"

#include <cstddef>
#include <type_traits>

#include "solver/core/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/direct/atom_kernels.cc"
#include "hwy/foreach_target.h"
#include "solver/joints/joint_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {
namespace {

HWY_INLINE void Put(const Lane3& v, const Addresses& readings, size_t offset) {
  Scatter(ToQuad(v), readings, offset);
}

HWY_INLINE void PutRow(const Reaction& unit, const Addresses& readings, size_t index) {
  using Stored = AtomReading::Row;
  Put(unit.force, readings, index * sizeof(Stored) + offsetof(Stored, force));
  Put(unit.torque_a, readings, index * sizeof(Stored) + offsetof(Stored, torque_a));
  Put(unit.torque_b, readings, index * sizeof(Stored) + offsetof(Stored, torque_b));
}

HWY_INLINE void PutRows(const Row& row, const Addresses& readings) {
  PutRow(row.unit, readings, 0);
}

template <typename Block>
HWY_INLINE void PutRows(const Block& block, const Addresses& readings) {
  size_t index = 0;
  for (const Vec3& axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) {
    Reaction unit = {Zero3(), Zero3(), Zero3()};
    block.AddReaction(All(axis), unit);
    PutRow(unit, readings, index++);
  }
}

HWY_INLINE void PutInverseEffectiveMass(const LaneSymmetric& k, const Addresses& readings) {
  Put({k.xx, k.yy, k.zz}, readings, offsetof(AtomReading, inverse_effective_mass));
  Put({k.xy, k.xz, k.yz}, readings, offsetof(AtomReading, coupling));
}

HWY_INLINE void PutInverseEffectiveMass(Real k, const Addresses& readings) {
  PutInverseEffectiveMass({k, All(0), All(0), All(0), All(0), All(0)}, readings);
}

// A feel refers to the row as the iterative solver has it, so a spring is as stiff in either.
template <typename AtomType>
HWY_INLINE void PutFeel(AtomType& atom, AtomKind kind, const JointPose& pose,
                        const InertiaPair& pair, const Addresses& readings) {
  atom.Refresh(kind, pose, pair);
  PutInverseEffectiveMass(atom.rows.InverseEffectiveMass(pair), readings);
  if constexpr (requires { atom.velocity; }) {
    Put(atom.bias, readings, offsetof(AtomReading, bias));
    Put(atom.velocity, readings, offsetof(AtomReading, speed));
  } else if constexpr (std::is_same_v<AtomType, DriveAtom>) {
    Put(AsRows(atom.bias), readings, offsetof(AtomReading, bias));
    Put(AsRows(atom.parameters[1]), readings, offsetof(AtomReading, speed));
  }
}

template <typename AtomType>
HWY_INLINE Lane3 Measure(AtomType& atom, AtomKind kind, const JointPose& pose,
                         const InertiaPair& pair) {
  if constexpr (std::is_same_v<decltype(atom.rows), Row>) {
    return AsRows(atom.rows.Measure(kind, pose, pair, atom.shape));
  } else if constexpr (requires { atom.parameters; }) {
    return atom.rows.Measure(pose, atom.parameters);
  } else {
    return atom.rows.Measure(pose);
  }
}

template <bool kIsPoint, bool kAhead>
void Visit(const SolveContext& context, const AtomBundle& bundle, AtomReading* first) {
  const InertiaPair& pair = LanesOf(bundle).inertia;
  if constexpr (!kAhead) LoadInertia(context.rows, bundle);
  JointPose pose = PoseOf<kIsPoint>(GatherPoses(context.rows, bundle), bundle);
  AtomReading* next = first;
  ForEachAtom<kIsPoint>(bundle, [&](auto& atom, AtomKind kind) HWY_ATTR {
    const Addresses readings = AddressesOf(next++, bundle.first_reading.data());
    const Lane3 value = Measure(atom, kind, pose, pair);
    Put(value, readings, kAhead ? offsetof(AtomReading, ahead) : offsetof(AtomReading, value));
    if constexpr (!kAhead) {
      PutRows(atom.rows, readings);
      Put(pose.arm_a + pose.gap, readings, offsetof(AtomReading, arm_a));
      Put(pose.arm_b, readings, offsetof(AtomReading, arm_b));
    }
  });
  if (kAhead || !bundle.has_feel) return;
  CoupleRows<kIsPoint>(bundle, pose);
  ForEachAtom<kIsPoint>(bundle, [&](auto& atom, AtomKind kind) HWY_ATTR {
    PutFeel(atom, kind, pose, pair, AddressesOf(first++, bundle.first_reading.data()));
  });
}

template <bool kAhead>
void Read(const SolveContext& context, const AtomBundle& bundle, AtomReading* readings) {
  if (bundle.variant == kPointOnly) return Visit<true, kAhead>(context, bundle, readings);
  Visit<false, kAhead>(context, bundle, readings);
}

void Load(const SolveContext& context, const Softness& rigid, const AtomBundle& bundle) {
  if (bundle.variant == kPointOnly) return LoadJoints<true>(context, rigid, bundle);
  LoadJoints<false>(context, rigid, bundle);
}

AtomKernels Table() { return {kLanes, BytesPerBundle, Load, Read<false>, Read<true>}; }

}  // namespace
}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace taut {

AtomKernels GetAtomKernels(SimdLevel level) { return TAUT_FOR_SIMD_LEVEL(level, Table)(); }

}  // namespace taut
#endif
