// What an atom measures, and how its impulse acts on the two bodies. Each of these has
//   Rate(velocities)    Jv
//   Mobility(pair)      J M^-1 J^T
//   Push(...)           applies an impulse
//   AddReaction(...)    adds that impulse to a sum
#include "solver/state/joint_records.h"

#if defined(TAUT_SOLVER_CONSTRAINTS_JACOBIANS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_CONSTRAINTS_JACOBIANS_INL_H_
#undef TAUT_SOLVER_CONSTRAINTS_JACOBIANS_INL_H_
#else
#define TAUT_SOLVER_CONSTRAINTS_JACOBIANS_INL_H_
#endif

#include "solver/dynamics/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

// Along world axes. A joint that is only a point has no frames.
struct JointPose {
  Lane3 arm_a, arm_b;
  Lane3 gap;  // from A's anchor to B's
  LaneQuat frame_a, frame_b;
  LaneAxes axes_a;
  Lane3 axis_b;
  bool pinned = false;  // the joint holds its anchors together
};

struct InertiaPair {
  Inertia a, b;
};

// Acts on B as it is and on A reversed, with each torque about its body's centre.
struct Reaction {
  HWY_INLINE void AddTorque(const Lane3& torque) {
    torque_a = torque_a + torque;
    torque_b = torque_b + torque;
  }

  Lane3 force, torque_a, torque_b;
};

struct TwistPair {
  HWY_INLINE Lane3 RelativeSpin() const { return b.angular - a.angular; }
  HWY_INLINE void Push(const InertiaPair& pair, const Reaction& impulse) {
    PushA(pair.a, impulse.force, impulse.torque_a, a);
    PushB(pair.b, impulse.force, impulse.torque_b, b);
  }
  HWY_INLINE void Turn(const InertiaPair& pair, const Lane3& torque) {
    a.angular = Nmad(pair.a.inverse, torque, a.angular);
    b.angular = Mad(pair.b.inverse, torque, b.angular);
  }

  Twist a, b;
};

// B's X axis in A's frame, as a tilt by `angle` in the direction (cosine, sine) from A's Y to its
// Z.
struct Tilt {
  HWY_INLINE explicit Tilt(const JointPose& pose) : local(Unrotate(pose.axes_a, pose.axis_b)) {
    lean = hn::Sqrt(Mad(local.y, local.y, local.z * local.z));
    const Mask leans = lean > All(1e-6F);
    const Real scale = All(1) / lean;
    cosine = Select(leans, scale * local.y, All(1));
    sine = Select(leans, scale * local.z, All(0));
    angle = Atan2(lean, local.x);
  }

  // The gradient of (g1, g2) . angle (cosine, sine). Sideways it grows as angle / sin(angle), which
  // is held finite where the axes are opposed.
  HWY_INLINE Lane3 Gradient(const JointPose& pose, Real g1, Real g2) const {
    const Real outward = Mad(g1, cosine, g2 * sine);
    const Real stretch = Select(angle > All(0.1F), angle / Greater(lean, All(0.05F)), All(1));
    const Real around = stretch * Nmad(g1, sine, g2 * cosine);
    const Real inward = around * local.x;
    return Rotate(pose.axes_a, {around * lean, hn::Neg(Mad(outward, sine, inward * cosine)),
                                Nmad(inward, sine, outward * cosine)});
  }

  Lane3 local;
  Real lean, cosine, sine, angle;
};

// One row about an axis.
struct AngularRow {
  // With q = q_a^-1 q_b:  twist = 2 atan2(q.x, q.w),  J = (x_a + x_b) / (1 + x_a . x_b).
  // Measuring from the middle of a limit puts the wrap-around as far from both ends as it can be.
  HWY_INLINE Real MeasureTwist(const JointPose& pose, const Quad& shape) {
    const LaneQuat q = Conjugate(pose.frame_a) * pose.frame_b;
    const Real x = Nmad(q.w, shape[0], q.v.x * shape[1]);
    const Real w = Mad(q.v.x, shape[0], q.w * shape[1]);
    const Real half = Atan2(Select(w < All(0), hn::Neg(x), x), hn::Abs(w));
    // Twist has no meaning where the axes are opposed, so the row lets go there.
    const Real alignment = All(1) + Dot(pose.axes_a.x, pose.axis_b);
    axis =
        Select(alignment > All(0.01F), All(1) / alignment, All(0)) * (pose.axes_a.x + pose.axis_b);
    return half + half;
  }

  // The distance outside the ellipse's tangent, at the point where the tilt's direction meets it.
  HWY_INLINE Real MeasureEllipse(const JointPose& pose, const Tilt& tilt, const Quad& shape) {
    const Real g1 = tilt.cosine * shape[0];
    const Real g2 = tilt.sine * shape[1];
    const Real inverse_radius = hn::Sqrt(Mad(g1, tilt.cosine, g2 * tilt.sine));
    const Real scale = All(1) / hn::Sqrt(Mad(g1, g1, g2 * g2));
    axis = tilt.Gradient(pose, scale * g1, scale * g2);
    return (tilt.angle * inverse_radius - All(1)) * inverse_radius * scale;
  }

  // Sets the axis, and returns the angle about it. A motor has none.
  HWY_INLINE Real Measure(AtomKind kind, const JointPose& pose, const Quad& shape) {
    using enum AtomKind;
    if (kind == kTwistLimit || kind == kTwistDrive) return MeasureTwist(pose, shape);
    if (kind <= kFrameMotor) {
      axis = kind == kFrameMotor ? pose.axes_a.x : pose.axis_b;
      return All(0);
    }
    const Tilt tilt(pose);
    if (kind == kConeLimit) {
      axis = Nmad(tilt.sine, pose.axes_a.y, tilt.cosine * pose.axes_a.z);
      return tilt.angle;
    }
    if (kind > kConeLimit) return MeasureEllipse(pose, tilt, shape);
    // A turn about Y tilts X away from Z, and one about Z tilts it towards Y.
    const bool about_y = kind == kSwingYLimit || kind == kSwingYDrive;
    axis = tilt.Gradient(pose, All(about_y ? 0 : 1), All(about_y ? -1 : 0));
    return tilt.angle * (about_y ? hn::Neg(tilt.sine) : tilt.cosine);
  }

  HWY_INLINE Real Rate(const TwistPair& v) const { return Dot(v.RelativeSpin(), axis); }
  HWY_INLINE Real Mobility(const InertiaPair& pair) const {
    return Dot(axis, (pair.a.inverse + pair.b.inverse) * axis);
  }
  HWY_INLINE void Push(const InertiaPair& pair, Real impulse, TwistPair& v) const {
    v.Turn(pair, impulse * axis);
  }
  HWY_INLINE void AddReaction(Real impulse, Reaction& sum) const { sum.AddTorque(impulse * axis); }

  Lane3 axis;
};

// One row along a direction. It acts on both bodies at B's anchor, which keeps angular momentum.
struct LinearRow {
  HWY_INLINE Real Measure(AtomKind kind, const JointPose& pose, const Quad& /*shape*/) {
    using enum AtomKind;
    if (kind == kDistanceLimit || kind == kDistanceDrive) {
      const Real distance = hn::Sqrt(Dot(pose.gap, pose.gap));
      unit.force = Select(distance > All(1e-6F), (All(1) / distance) * pose.gap, pose.axes_a.x);
    } else if (kind == kSlideXLimit || kind == kSlideXDrive) {
      unit.force = pose.axes_a.x;
    } else {
      unit.force = kind == kSlideYLimit || kind == kSlideYDrive ? pose.axes_a.y : pose.axes_a.z;
    }
    unit.torque_a = Cross(pose.arm_a + pose.gap, unit.force);
    unit.torque_b = Cross(pose.arm_b, unit.force);
    return Dot(pose.gap, unit.force);
  }

  HWY_INLINE Real Rate(const TwistPair& v) const {
    return Dot(v.b.linear - v.a.linear, unit.force) +
           (Dot(v.b.angular, unit.torque_b) - Dot(v.a.angular, unit.torque_a));
  }
  HWY_INLINE Real Mobility(const InertiaPair& pair) const {
    return (pair.a.inverse_mass + Dot(unit.torque_a, pair.a.inverse * unit.torque_a)) +
           (pair.b.inverse_mass + Dot(unit.torque_b, pair.b.inverse * unit.torque_b));
  }
  HWY_INLINE void Push(const InertiaPair& pair, Real impulse, TwistPair& v) const {
    v.Push(pair, {impulse * unit.force, impulse * unit.torque_a, impulse * unit.torque_b});
  }
  HWY_INLINE void AddReaction(Real impulse, Reaction& sum) const {
    sum = {Mad(impulse, unit.force, sum.force), Mad(impulse, unit.torque_a, sum.torque_a),
           Mad(impulse, unit.torque_b, sum.torque_b)};
  }

  Reaction unit;
};

// Three rows about the world's axes.
struct AngularBlock {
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
  HWY_INLINE static LaneSymmetric Mobility(const InertiaPair& pair) {
    return pair.a.inverse + pair.b.inverse;
  }
  HWY_INLINE static void Push(const InertiaPair& pair, const Lane3& impulse, TwistPair& v) {
    v.Turn(pair, impulse);
  }
  HWY_INLINE static void AddReaction(const Lane3& impulse, Reaction& sum) {
    sum.AddTorque(impulse);
  }
};

// Three rows along the world's axes. Each body adds 1/m + [r]^T I^-1 [r] to the mobility.
struct LinearBlock {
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

  HWY_INLINE Lane3 Rate(const TwistPair& v) const {
    return VelocityAt(v.b, arm_b) - VelocityAt(v.a, arm_a);
  }
  HWY_INLINE LaneSymmetric Mobility(const InertiaPair& pair) const {
    return Mobility(pair.a, arm_a) + Mobility(pair.b, arm_b);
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

// How far a unit torque along `axis` really turns the joint. About a pinned anchor that is less
// than about the centres: the Schur complement, after the point's rows have taken their share.
HWY_INLINE Real TurnMobility(const JointPose& pose, const InertiaPair& pair, const Lane3& axis) {
  const Lane3 turn_a = pair.a.inverse * axis;
  const Lane3 turn_b = pair.b.inverse * axis;
  const Real free = Dot(axis, turn_a + turn_b);
  if (!pose.pinned) return free;
  const Lane3 parting = AddCross(Cross(turn_a, pose.arm_a), turn_b, pose.arm_b);
  const LaneSymmetric mass = Inverse(LinearBlock{pose.arm_a, pose.arm_b}.Mobility(pair));
  return Greater(free - Dot(parting, mass * parting), All(1e-5F) * free);
}

// The three rows of AngularBlock, less the one about A's X: it keeps the X axes together.
//   C = x_a x x_b, along y_a and z_a. The third row has no axis, and a mobility of its own.
struct AxisBlock {
  HWY_INLINE Lane3 Measure(const JointPose& pose) {
    axis1 = pose.axes_a.y;
    axis2 = pose.axes_a.z;
    return {hn::Neg(Dot(pose.axis_b, axis2)), Dot(pose.axis_b, axis1), All(0)};
  }

  HWY_INLINE Lane3 Torque(const Lane3& impulse) const {
    return Mad(impulse.y, axis2, impulse.x * axis1);
  }
  HWY_INLINE Lane3 Rate(const TwistPair& v) const {
    return {Dot(v.RelativeSpin(), axis1), Dot(v.RelativeSpin(), axis2), All(0)};
  }
  HWY_INLINE LaneSymmetric Mobility(const InertiaPair& pair) const {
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

#endif  // TAUT_SOLVER_CONSTRAINTS_JACOBIANS_INL_H_
