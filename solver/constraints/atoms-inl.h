// The atoms that joints are made of. Each one has
//   Lane3 impulse         accumulated, by row
//   Refresh(pose, pair)   its rows at the bodies' present poses: directions, errors and masses
//   AddReaction(sum)      what `impulse` does to the bodies along those rows
//   Solve(solver, pair, velocities)
#include "solver/state/joint_records.h"

#if defined(TAUT_SOLVER_CONSTRAINTS_ATOMS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_CONSTRAINTS_ATOMS_INL_H_
#undef TAUT_SOLVER_CONSTRAINTS_ATOMS_INL_H_
#else
#define TAUT_SOLVER_CONSTRAINTS_ATOMS_INL_H_
#endif

#include "solver/dynamics/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

// Along world axes. The frames are set only for a joint that has an angular atom.
struct JointPose {
  Lane3 arm_a, arm_b;
  Lane3 gap;  // from A's anchor to B's
  LaneQuat frame_a, frame_b;
  LaneAxes axes_a;
  Lane3 axis_b;
};

struct InertiaPair {
  Inertia a, b;
};

struct TwistPair {
  HWY_INLINE Lane3 RelativeSpin() const { return b.angular - a.angular; }
  HWY_INLINE void Turn(const InertiaPair& pair, const Lane3& torque_a, const Lane3& torque_b) {
    a.angular = Nmad(pair.a.inverse, torque_a, a.angular);
    b.angular = Mad(pair.b.inverse, torque_b, b.angular);
  }
  HWY_INLINE void Turn(const InertiaPair& pair, const Lane3& torque) { Turn(pair, torque, torque); }

  Twist a, b;
};

// Acts on B as it is and on A reversed, with each torque about its body's centre.
struct Reaction {
  HWY_INLINE void AddTorque(const Lane3& torque) {
    torque_a = torque_a + torque;
    torque_b = torque_b + torque;
  }

  Lane3 force, torque_a, torque_b;
};

HWY_INLINE Real MassAbout(const Lane3& axis, const InertiaPair& pair) {
  return InverseOrZero(Dot(axis, (pair.a.inverse + pair.b.inverse) * axis));
}

// Keeps the anchors together.
//   C = x_b + r_b - x_a - r_a,   J M^-1 J^T = sum over the bodies of 1/m + [r]^T I^-1 [r]
struct PointAtom {
  static constexpr AtomKind kKind = AtomKind::kPoint;

  HWY_INLINE static LaneSymmetric Mobility(const Inertia& body, const Lane3& r) {
    const LaneAxes i = Columns(body.inverse);
    const Lane3 x = Nmad(r.y, i.z, r.z * i.y);  // I^-1 (r x X), and so on
    const Lane3 y = Nmad(r.z, i.x, r.x * i.z);
    const Lane3 z = Nmad(r.x, i.y, r.y * i.x);
    return {.xx = Nmad(r.y, x.z, Mad(r.z, x.y, body.inverse_mass)),
            .yy = Nmad(r.z, y.x, Mad(r.x, y.z, body.inverse_mass)),
            .zz = Nmad(r.x, z.y, Mad(r.y, z.x, body.inverse_mass)),
            .xy = Nmad(r.y, y.z, r.z * y.y),
            .xz = Nmad(r.y, z.z, r.z * z.y),
            .yz = Nmad(r.z, z.x, r.x * z.z)};
  }

  HWY_INLINE void Refresh(const JointPose& pose, const InertiaPair& pair) {
    arm_a = pose.arm_a;
    arm_b = pose.arm_b;
    error = pose.gap;
    mass = Inverse(Mobility(pair.a, arm_a) + Mobility(pair.b, arm_b));
  }

  HWY_INLINE void AddReaction(Reaction& sum) const {
    sum = {sum.force + impulse, AddCross(sum.torque_a, arm_a, impulse),
           AddCross(sum.torque_b, arm_b, impulse)};
  }

  HWY_INLINE void Solve(const auto& solver, const InertiaPair& pair, TwistPair& v) {
    const Lane3 velocity = VelocityAt(v.b, arm_b) - VelocityAt(v.a, arm_a);
    const Lane3 change = solver.BlockImpulse(mass, velocity, error, impulse);
    impulse = impulse + change;
    PushA(pair.a, change, Cross(arm_a, change), v.a);
    PushB(pair.b, change, Cross(arm_b, change), v.b);
  }

  Lane3 impulse, arm_a, arm_b, error;
  LaneSymmetric mass;
};

// Keeps the frames together.
//   C = 2 vec(q_b q_a^-1), by the shorter way round
struct AngleLockAtom {
  static constexpr AtomKind kKind = AtomKind::kAngleLock;

  HWY_INLINE void Refresh(const JointPose& pose, const InertiaPair& pair) {
    const LaneQuat turn = pose.frame_b * Conjugate(pose.frame_a);
    error = Select(turn.w < All(0), All(-2), All(2)) * turn.v;
    mass = Inverse(pair.a.inverse + pair.b.inverse);
  }

  HWY_INLINE void AddReaction(Reaction& sum) const { sum.AddTorque(impulse); }

  HWY_INLINE void Solve(const auto& solver, const InertiaPair& pair, TwistPair& v) {
    const Lane3 change = solver.BlockImpulse(mass, v.RelativeSpin(), error, impulse);
    impulse = impulse + change;
    v.Turn(pair, change);
  }

  Lane3 impulse, error;
  LaneSymmetric mass;
};

// Keeps the X axes together.
//   C = x_a x x_b, along y_a and z_a
struct AxisLockAtom {
  static constexpr AtomKind kKind = AtomKind::kAxisLock;

  HWY_INLINE void Refresh(const JointPose& pose, const InertiaPair& pair) {
    axis1 = pose.axes_a.y;
    axis2 = pose.axes_a.z;
    error1 = hn::Neg(Dot(pose.axis_b, axis2));
    error2 = Dot(pose.axis_b, axis1);
    const LaneSymmetric inverse = pair.a.inverse + pair.b.inverse;
    const Lane3 turn1 = inverse * axis1;
    const Real k12 = Dot(axis2, turn1);
    const Real k22 = Dot(axis2, inverse * axis2);
    const Real first = InverseOrZero(Dot(axis1, turn1));
    const Real ratio = k12 * first;
    mass22 = InversePivot(Nmad(ratio, k12, k22), k22);
    mass12 = hn::Neg(ratio * mass22);
    mass11 = Nmad(ratio, mass12, first);
  }

  HWY_INLINE void AddReaction(Reaction& sum) const {
    sum.AddTorque(Mad(impulse.y, axis2, impulse.x * axis1));
  }

  HWY_INLINE void Solve(const auto& solver, const InertiaPair& pair, TwistPair& v) {
    const Real drive1 = solver.Drive(Dot(v.RelativeSpin(), axis1), error1);
    const Real drive2 = solver.Drive(Dot(v.RelativeSpin(), axis2), error2);
    const Real change1 = Nmad(mass12, drive2, Nmad(mass11, drive1, solver.Leak(impulse.x)));
    const Real change2 = Nmad(mass22, drive2, Nmad(mass12, drive1, solver.Leak(impulse.y)));
    impulse.x += change1;
    impulse.y += change2;
    v.Turn(pair, Mad(change2, axis2, change1 * axis1));
  }

  Lane3 impulse, axis1, axis2;
  Real error1, error2, mass11, mass12, mass22;
};

// Keeps the X axes within an angle of each other.
//   C = limit - angle(x_a, x_b) >= 0,   J = the direction of x_b x x_a
struct ConeLimitAtom {
  static constexpr AtomKind kKind = AtomKind::kConeLimit;

  HWY_INLINE void Refresh(const JointPose& pose, const InertiaPair& pair) {
    const Lane3 cross = Cross(pose.axis_b, pose.axes_a.x);
    const Real sine = hn::Sqrt(Dot(cross, cross));
    axis = Select(sine > All(1e-6F), (All(1) / sine) * cross, pose.axes_a.y);
    gap = parameters.x - Atan2(sine, Dot(pose.axis_b, pose.axes_a.x));
    mass = MassAbout(axis, pair);
  }

  HWY_INLINE void AddReaction(Reaction& sum) const { sum.AddTorque(impulse.x * axis); }

  HWY_INLINE void Solve(const auto& solver, const InertiaPair& pair, TwistPair& v) {
    v.Turn(pair, solver.Push(mass, Dot(v.RelativeSpin(), axis), gap, impulse.x) * axis);
  }

  Lane3 impulse, parameters, axis;
  Real gap, mass;
};

// Keeps the twist about X within `reach` of a middle angle. With q = q_a^-1 q_b,
//   twist = 2 atan2(q.x, q.w),   J = (x_a + x_b) / (1 + x_a . x_b)
// Measuring from the middle puts the wrap-around as far from both limits as it can be.
struct TwistLimitAtom {
  static constexpr AtomKind kKind = AtomKind::kTwistLimit;

  HWY_INLINE void Refresh(const JointPose& pose, const InertiaPair& pair) {
    const LaneQuat q = Conjugate(pose.frame_a) * pose.frame_b;
    const Real x = Nmad(q.w, parameters.x, q.v.x * parameters.y);
    const Real w = Mad(q.v.x, parameters.x, q.w * parameters.y);
    const Real half = Atan2(Select(w < All(0), hn::Neg(x), x), hn::Abs(w));
    twist = half + half;
    // Twist has no meaning where the axes are opposed; the floor keeps J finite there.
    const Real alignment = Greater(All(1) + Dot(pose.axes_a.x, pose.axis_b), All(0.05F));
    axis = (All(1) / alignment) * (pose.axes_a.x + pose.axis_b);
    mass = Select(Dot(axis, axis) > All(0.5F), MassAbout(axis, pair), All(0));
  }

  HWY_INLINE void AddReaction(Reaction& sum) const {
    sum.AddTorque((impulse.x - impulse.y) * axis);
  }

  HWY_INLINE void Solve(const auto& solver, const InertiaPair& pair, TwistPair& v) {
    const Real reach = parameters.z;
    const Real rate = Dot(v.RelativeSpin(), axis);
    const Real up = solver.Push(mass, rate, reach + twist, impulse.x);
    const Real down =
        solver.Push(mass, Nmad(up, InverseOrZero(mass), hn::Neg(rate)), reach - twist, impulse.y);
    v.Turn(pair, (up - down) * axis);
  }

  Lane3 impulse, parameters, axis;
  Real twist, mass;
};

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_CONSTRAINTS_ATOMS_INL_H_
