// What an atom measures, and how its impulse acts on the two bodies. Each of these has
//   Rate(velocities)    Jv
//   InverseEffectiveMass(pair)      J M^-1 J^T
//   Push(...)           applies an impulse
//   AddReaction(...)    adds that impulse to a sum
#include "solver/state/joint_records.h"

#if defined(TAUT_SOLVER_JOINTS_JACOBIANS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_JOINTS_JACOBIANS_INL_H_
#undef TAUT_SOLVER_JOINTS_JACOBIANS_INL_H_
#else
#define TAUT_SOLVER_JOINTS_JACOBIANS_INL_H_
#endif

#include "solver/rows/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

// Along world axes. A joint that is only a point has no frames.
struct JointPose {
  Lane3 arm_a, arm_b;
  Lane3 gap;  // from A's anchor to B's
  LaneQuat frame_a, frame_b;
  LaneAxes axes_a;
  Lane3 axis_b;
  // CoupleRows sets these.
  LaneSymmetric point_mass;  // of the three rows that would hold the anchors together
  // 1 where the joint holds the anchors, or the frames' rotations, rigidly together; else 0.
  Real pinned, aligned;
};

// Angular locks are part of each inverse inertia. Linear ones are applied here.
struct InertiaPair {
  // Locks can leave a row nothing to move but by rounding, and solving it would fling the bodies.
  // So a row is dropped if its inverse effective mass is below this share of theirs.
  static constexpr float kLeastShare = 1e-6F;

  HWY_INLINE Mask Locked() const { return lock_count > All(0); }
  HWY_INLINE Real LeastUsable(bool angular) const {
    const LaneSymmetric sum = a.inverse + b.inverse;
    return All(kLeastShare) *
           (angular ? sum.xx + sum.yy + sum.zz : a.inverse_mass + b.inverse_mass);
  }

  // These give a inverse effective mass whose inverse is zero for the rows that are dropped.
  HWY_INLINE Real Usable(Real k, bool angular) const {
    return has_locks ? Select(hn::And(Locked(), k <= LeastUsable(angular)), All(0), k) : k;
  }
  HWY_INLINE LaneSymmetric Usable(const LaneSymmetric& k, bool angular) const {
    return has_locks ? DropRows(k, LeastUsable(angular)) : k;
  }

  // By the pivots of L D L^T, so that a row which only repeats earlier ones goes too.
  HWY_NOINLINE LaneSymmetric DropRows(LaneSymmetric k, Real least) const {
    const auto inverse_pivot = [&](Real pivot, Real& diagonal) HWY_ATTR {
      const Mask dropped = hn::And(Locked(), pivot <= Greater(least, All(1e-5F) * diagonal));
      diagonal = Select(dropped, All(kInfinity), diagonal);
      return Select(dropped, All(0), InverseOrZero(pivot));
    };
    const Real dx = inverse_pivot(k.xx, k.xx);
    const Real dy = inverse_pivot(Nmad(k.xy * dx, k.xy, k.yy), k.yy);
    const Real yz = Nmad(k.xy * dx, k.xz, k.yz);
    inverse_pivot(Nmad(yz * dy, yz, Nmad(k.xz * dx, k.xz, k.zz)), k.zz);
    return k;
  }

  Lane3 free_a, free_b;  // as in FreeAxes
  Real lock_count;
  bool has_locks;  // in any lane; if not, the members above are never touched
  Inertia a, b;
};

struct TwistPair {
  HWY_INLINE Lane3 RelativeSpin() const { return b.angular - a.angular; }
  HWY_INLINE void Push(const InertiaPair& pair, const Reaction& impulse) {
    PushA(pair.a, impulse.force, impulse.torque_a, a);
    PushB(pair.b, impulse.force, impulse.torque_b, b);
    if (!pair.has_locks) return;
    a.linear = Scale(pair.free_a, a.linear);
    b.linear = Scale(pair.free_b, b.linear);
  }
  HWY_INLINE void Turn(const InertiaPair& pair, const Lane3& torque) {
    a.angular = Nmad(pair.a.inverse, torque, a.angular);
    b.angular = Mad(pair.b.inverse, torque, b.angular);
  }

  Twist a, b;
};

// Three rows about the world's axes.
struct AngularBlock {
  static constexpr bool kAngular = true;

  // Twice the sine of half the angle, which near zero is the rotation vector.
  HWY_INLINE static Lane3 Measure(const JointPose& pose) {
    const LaneQuat turn = pose.frame_b * Conjugate(pose.frame_a);
    return Select(turn.w < All(0), All(-2), All(2)) * turn.v;
  }

  // The rotation vector from the target, by the shorter way round.
  HWY_INLINE static Lane3 Measure(const JointPose& pose, const Quad& target) {
    const LaneQuat turn = pose.frame_b * Conjugate(pose.frame_a * ToQuat(target));
    const Real sine = hn::Sqrt(Dot(turn.v, turn.v));
    const Real ratio = Select(sine > All(1e-6F), Atan2(sine, hn::Abs(turn.w)) / sine, All(1));
    return (Select(turn.w < All(0), All(-2), All(2)) * ratio) * turn.v;
  }

  HWY_INLINE static Lane3 Rate(const TwistPair& v) { return v.RelativeSpin(); }
  HWY_INLINE static LaneSymmetric InverseEffectiveMass(const InertiaPair& pair) {
    return pair.a.inverse + pair.b.inverse;
  }
  HWY_INLINE static void Push(const InertiaPair& pair, const Lane3& impulse, TwistPair& v) {
    v.Turn(pair, impulse);
  }
  HWY_INLINE static void AddReaction(const Lane3& impulse, Reaction& sum) {
    sum.AddTorque(impulse);
  }
};

// Three rows along the world's axes. Each body adds 1/m + [r]^T I^-1 [r] to the inverse effective
// mass.
struct LinearBlock {
  static constexpr bool kAngular = false;

  HWY_INLINE Lane3 Measure(const JointPose& pose) {
    arm_a = pose.arm_a;
    arm_b = pose.arm_b;
    return pose.gap;
  }

  HWY_INLINE Lane3 Measure(const JointPose& pose, const Quad& target) {
    arm_a = pose.arm_a + pose.gap;
    arm_b = pose.arm_b;
    return pose.gap - Rotate(pose.axes_a, ToVector(target));
  }

  HWY_INLINE static LaneSymmetric InverseEffectiveMass(const Lane3& inverse_masses,
                                                       const LaneSymmetric& inverse_inertia,
                                                       const Lane3& r) {
    const LaneAxes i = Columns(inverse_inertia);
    const Lane3 x = Nmad(r.y, i.z, r.z * i.y);  // I^-1 (r x X), and so on
    const Lane3 y = Nmad(r.z, i.x, r.x * i.z);
    const Lane3 z = Nmad(r.x, i.y, r.y * i.x);
    return {.xx = Nmad(r.y, x.z, Mad(r.z, x.y, inverse_masses.x)),
            .yy = Nmad(r.z, y.x, Mad(r.x, y.z, inverse_masses.y)),
            .zz = Nmad(r.x, z.y, Mad(r.y, z.x, inverse_masses.z)),
            .xy = Nmad(r.y, y.z, r.z * y.y),
            .xz = Nmad(r.y, z.z, r.z * z.y),
            .yz = Nmad(r.z, z.x, r.x * z.z)};
  }

  HWY_INLINE Lane3 Rate(const TwistPair& v) const {
    return VelocityAt(v.b, arm_b) - VelocityAt(v.a, arm_a);
  }
  HWY_INLINE LaneSymmetric InverseEffectiveMass(const InertiaPair& pair) const {
    Lane3 a = {pair.a.inverse_mass, pair.a.inverse_mass, pair.a.inverse_mass};
    Lane3 b = {pair.b.inverse_mass, pair.b.inverse_mass, pair.b.inverse_mass};
    if (pair.has_locks) {
      a = Scale(pair.free_a, a);
      b = Scale(pair.free_b, b);
    }
    return InverseEffectiveMass(a, pair.a.inverse, arm_a) +
           InverseEffectiveMass(b, pair.b.inverse, arm_b);
  }
  HWY_INLINE void Push(const InertiaPair& pair, const Lane3& impulse, TwistPair& v) const {
    v.Push(pair, {impulse, Cross(arm_a, impulse), Cross(arm_b, impulse)});
  }
  HWY_INLINE void AddReaction(const Lane3& impulse, Reaction& sum) const {
    sum = {sum.force + impulse, AddCross(sum.torque_a, arm_a, impulse),
           AddCross(sum.torque_b, arm_b, impulse)};
  }

  Lane3 arm_a, arm_b;
};

// The three rows of AngularBlock, less the one about A's X: it keeps the X axes together.
//   C = x_a x x_b, along y_a and z_a. The third row has no axis, and a inverse effective mass of
//   its own.
struct AxisBlock {
  static constexpr bool kAngular = true;

  HWY_INLINE Lane3 Measure(const JointPose& pose) {
    axis1 = pose.axes_a.y;
    axis2 = pose.axes_a.z;
    const Lane3 sines = {hn::Neg(Dot(pose.axis_b, axis2)), Dot(pose.axis_b, axis1), All(0)};
    // Opposed axes have no sine, and any way round will do.
    return Select(Dot(pose.axis_b, pose.axes_a.x) < All(-0.9999F), {All(1), All(0), All(0)}, sines);
  }

  HWY_INLINE Lane3 Torque(const Lane3& impulse) const {
    return Mad(impulse.y, axis2, impulse.x * axis1);
  }
  HWY_INLINE Lane3 Rate(const TwistPair& v) const {
    return {Dot(v.RelativeSpin(), axis1), Dot(v.RelativeSpin(), axis2), All(0)};
  }
  HWY_INLINE LaneSymmetric InverseEffectiveMass(const InertiaPair& pair) const {
    const LaneSymmetric inverse = pair.a.inverse + pair.b.inverse;
    const Lane3 turn1 = inverse * axis1;
    return {
        Dot(axis1, turn1), Dot(axis2, inverse * axis2), All(1), Dot(axis2, turn1), All(0), All(0)};
  }
  HWY_INLINE void Push(const InertiaPair& pair, const Lane3& impulse, TwistPair& v) const {
    v.Turn(pair, Torque(impulse));
  }
  HWY_INLINE void AddReaction(const Lane3& impulse, Reaction& sum) const {
    sum.AddTorque(Torque(impulse));
  }

  Lane3 axis1, axis2;
};

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_JOINTS_JACOBIANS_INL_H_
