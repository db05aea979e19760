// An atom is a Jacobian under a law: a lock, a limit or a drive. Each one has
//   feel, impulse              the latter accumulated, by row
//   Refresh(kind, pose, ...)   its rows at the bodies' present poses
//   Solve(solver, pair, v)
// and, if it needs them, the `parameters` and `shape` of its record.
//
// A refresh comes between the two passes of a sub-step. A soft row goes on with the error that the
// biased pass had: the newer one would apply the spring twice, and double the damping that it has.
#include <type_traits>

#include "solver/joints/feel.h"

#if defined(TAUT_SOLVER_JOINTS_ATOMS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_JOINTS_ATOMS_INL_H_
#undef TAUT_SOLVER_JOINTS_ATOMS_INL_H_
#else
#define TAUT_SOLVER_JOINTS_ATOMS_INL_H_
#endif

#include "solver/joints/joint_row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

// A RowFeel in each lane.
struct LaneFeel {
  template <bool kBiased>
  HWY_INLINE Real Damping() const {
    return kBiased ? damping : Select(Soft(), damping, All(1));
  }
  HWY_INLINE Mask Soft() const {
    return softness_kind != All(static_cast<float>(SoftnessKind::kRigid));
  }

  HWY_INLINE Mask Paced() const {
    return softness_kind == All(static_cast<float>(SoftnessKind::kPaced));
  }

  // A servo never asks for more speed than most of its force can take away again within the error.
  // Otherwise a weak one would overshoot, and swing about its target.
  HWY_INLINE Real ApproachRate(Real max_force, Real inverse_effective_mass, Real error_size) const {
    return Select(Paced(),
                  Lesser(hn::Sqrt(max_force * inverse_effective_mass / error_size), bias_rate),
                  bias_rate);
  }

  // The new total impulse of one row.
  template <bool kBiased>
  HWY_INLINE Real Update(Real mass, Real velocity, Real bias, Real impulse) const {
    const Real d = Damping<kBiased>();
    return Nmad(mass, Mad(d, velocity, Mad(compliance, impulse, bias)), d * impulse);
  }

  // The change in the impulse of three.
  template <bool kBiased>
  HWY_INLINE Lane3 Change(const LaneSymmetric& mass, const Lane3& velocity, const Lane3& bias,
                          const Lane3& impulse) const {
    const Real d = Damping<kBiased>();
    return Nmad(mass, Mad(d, velocity, Mad(compliance, impulse, bias)), (d - All(1)) * impulse);
  }

  HWY_INLINE Real MassOf(Real inverse_effective_mass) const {
    return Select(inverse_effective_mass > All(0), All(1) / (inverse_effective_mass + compliance),
                  All(0));
  }
  HWY_INLINE LaneSymmetric MassOf(const LaneSymmetric& k) const {
    return Inverse({k.xx + compliance, k.yy + compliance, k.zz + compliance, k.xy, k.xz, k.yz});
  }

  Real damping, bias_rate, compliance, softness_kind;
};

template <typename Block>
struct LockAtom {
  HWY_INLINE void Refresh(AtomKind /*kind*/, const JointPose& pose, const InertiaPair& pair) {
    relaxed_bias = Select(feel.Soft(), bias, Zero3());
    bias = feel.bias_rate * rows.Measure(pose);
    mass = feel.MassOf(pair.Usable(rows.InverseEffectiveMass(pair), Block::kAngular));
  }

  template <bool kBiased>
  HWY_INLINE void Solve(const RowSolver<kBiased>& /*solver*/, const InertiaPair& pair,
                        TwistPair& v) {
    const Lane3 change =
        feel.template Change<kBiased>(mass, rows.Rate(v), kBiased ? bias : relaxed_bias, impulse);
    impulse = impulse + change;
    rows.Push(pair, change, v);
  }

  LaneFeel feel;
  Lane3 impulse, bias, relaxed_bias;
  LaneSymmetric mass;
  Block rows;
};

// Its force is held within a sphere.
template <typename Block>
struct BlockDriveAtom {
  HWY_INLINE void Refresh(AtomKind /*kind*/, const JointPose& pose, const InertiaPair& pair) {
    const Lane3 error = rows.Measure(pose, parameters);
    const LaneSymmetric inverse_effective_mass = rows.InverseEffectiveMass(pair);
    const Real squared = Dot(error, error);
    const Real agility = std::is_same_v<Block, AngularBlock>
                             ? LeastInverseEffectiveMass(pose, pair, error)
                             : squared * (pair.a.inverse_mass + pair.b.inverse_mass);
    const Real rate = feel.ApproachRate(shape[3], agility / squared, hn::Sqrt(squared));
    relaxed_bias = bias;
    bias = rate * error;
    velocity = Rotate(pose.axes_a, ToVector(shape));
    mass = feel.MassOf(pair.Usable(inverse_effective_mass, Block::kAngular));
  }

  template <bool kBiased>
  HWY_INLINE void Solve(const RowSolver<kBiased>& solver, const InertiaPair& pair, TwistPair& v) {
    const Lane3 slip = rows.Rate(v) - velocity;
    const Lane3 push = kBiased ? bias : Select(feel.Soft(), relaxed_bias, Zero3());
    const Real limit = shape[3] / solver.inverse_h;
    Lane3 total = impulse + feel.template Change<kBiased>(mass, slip, push, impulse);
    total = Lesser(limit / hn::Sqrt(Dot(total, total)), All(1)) * total;
    rows.Push(pair, total - impulse, v);
    impulse = total;
  }

  LaneFeel feel;
  Lane3 impulse, bias, relaxed_bias, velocity;
  Quad parameters, shape;
  LaneSymmetric mass;

  Block rows;
};

struct DriveAtom {
  HWY_INLINE void Refresh(AtomKind kind, const JointPose& pose, const InertiaPair& pair) {
    const Real error = rows.Measure(kind, pose, pair, shape) - parameters[0];
    const Real inverse_effective_mass = rows.InverseEffectiveMass(pair);
    relaxed_bias = Select(feel.Soft(), bias, All(0));
    // Nothing slides more slowly than the two masses allow.
    Real agility = pair.a.inverse_mass + pair.b.inverse_mass;
    if (!IsLinear(kind) && Any(feel.Paced()))
      agility = LeastInverseEffectiveMass(pose, pair, rows.Axis(pose));
    bias = feel.ApproachRate(parameters[2], agility, hn::Abs(error)) * error;
    mass = feel.MassOf(pair.Usable(inverse_effective_mass, !IsLinear(kind)));
  }

  template <bool kBiased>
  HWY_INLINE void Solve(const RowSolver<kBiased>& solver, const InertiaPair& pair, TwistPair& v) {
    const Real wanted = feel.Update<kBiased>(mass, rows.Rate(v) - parameters[1],
                                             kBiased ? bias : relaxed_bias, impulse);
    const Real limit = parameters[2] / solver.inverse_h;
    const Real total = Lesser(Greater(wanted, hn::Neg(limit)), Nmad(parameters[3], limit, limit));
    rows.Push(pair, total - impulse, v);
    impulse = total;
  }

  LaneFeel feel;
  Real impulse, bias, relaxed_bias, mass;
  Quad parameters, shape;
  Row rows;
};

// One signed impulse serves both ends: it is what the low end pushes, less what the high end does.
struct LimitAtom {
  HWY_INLINE void Refresh(AtomKind kind, const JointPose& pose, const InertiaPair& pair) {
    earlier_value = value;
    value = rows.Measure(kind, pose, pair, shape);
    mass = feel.MassOf(pair.Usable(rows.InverseEffectiveMass(pair), !IsLinear(kind)));
  }

  // How far `x` lies outside the range.
  HWY_INLINE Real Excess(Real x) const {
    return x - Lesser(Greater(x, parameters[0]), parameters[1]);
  }

  // A soft end acts only on what will have passed it by the end of the sub-step. A lock always
  // acts.
  template <bool kBiased>
  HWY_INLINE Real Spring(Real velocity, Real gap, Real held, Mask locked, Real inverse_h) const {
    const Real bias = feel.bias_rate * gap;
    const Real total = feel.Update<kBiased>(
        mass, velocity, kBiased ? bias : Select(feel.Soft(), bias, All(0)), held);
    return Select(hn::Or(locked, Mad(gap, inverse_h, velocity) < All(0)), total,
                  Select(gap < All(0), total, All(0)));
  }

  template <bool kBiased>
  HWY_INLINE void Solve(const RowSolver<kBiased>& shared, const InertiaPair& pair, TwistPair& v) {
    const RowSolver<kBiased> solver = shared.With(feel.damping, feel.bias_rate);
    const Real rate = rows.Rate(v);
    const Real back = hn::Neg(impulse);
    Real low = impulse + solver.Wanted(mass, rate, value - parameters[0], impulse);
    Real high = back + solver.Wanted(mass, hn::Neg(rate), parameters[1] - value, back);
    const Mask locked = parameters[0] == parameters[1];
    if (const Mask springs = hn::Or(locked, feel.Soft()); Any(springs)) {
      const Real x = kBiased ? value : earlier_value;
      const Real inverse_h = solver.inverse_h;
      low = Select(springs, Spring<kBiased>(rate, x - parameters[0], impulse, locked, inverse_h),
                   low);
      high =
          Select(springs,
                 Spring<kBiased>(hn::Neg(rate), parameters[1] - x, back, locked, inverse_h), high);
    }
    const Real total = Greater(low, All(0)) - Greater(high, All(0));
    if (!Any(total != impulse)) return;  // most limits are not reached
    rows.Push(pair, total - impulse, v);
    impulse = total;
  }

  LaneFeel feel;
  Real impulse, value, earlier_value, mass;
  Quad parameters, shape;
  Row rows;
};

using PointAtom = LockAtom<LinearBlock>;

// Calls visit(a null pointer to the type that solves `kind`).
HWY_INLINE void WithAtomType(AtomKind kind, auto&& visit) {
  const AtomRole role = TraitsOf(kind).role;
  const Coordinate coordinate = CoordinateOf(kind);
  if (role == AtomRole::kLimit) return visit(static_cast<LimitAtom*>(nullptr));
  if (role == AtomRole::kLock) {
    if (coordinate == Coordinate::kPosition) return visit(static_cast<PointAtom*>(nullptr));
    if (coordinate == Coordinate::kRotation)
      return visit(static_cast<LockAtom<AngularBlock>*>(nullptr));
    return visit(static_cast<LockAtom<AxisBlock>*>(nullptr));
  }
  if (RowCount(kind) == 1) return visit(static_cast<DriveAtom*>(nullptr));
  if (IsLinear(kind)) return visit(static_cast<BlockDriveAtom<LinearBlock>*>(nullptr));
  visit(static_cast<BlockDriveAtom<AngularBlock>*>(nullptr));
}

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_JOINTS_ATOMS_INL_H_
