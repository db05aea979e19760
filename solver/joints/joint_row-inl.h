// The Jacobians of one row: the angles and lengths that a limit or a drive can act on.
#include "solver/state/joint_records.h"

#if defined(TAUT_SOLVER_JOINTS_JOINT_ROW_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_JOINTS_JOINT_ROW_INL_H_
#undef TAUT_SOLVER_JOINTS_JOINT_ROW_INL_H_
#else
#define TAUT_SOLVER_JOINTS_JOINT_ROW_INL_H_
#endif

#include "solver/joints/jacobians-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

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

// An angle, and the axis along which it grows.
struct Turn {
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
  HWY_INLINE Real Measure(Coordinate coordinate, const JointPose& pose, const Quad& shape) {
    using enum Coordinate;
    if (coordinate == kTwist) return MeasureTwist(pose, shape);
    if (coordinate == kAxisOfA || coordinate == kAxisOfB) {
      axis = coordinate == kAxisOfA ? pose.axes_a.x : pose.axis_b;
      return All(0);
    }
    const Tilt tilt(pose);
    if (coordinate == kCone) {
      axis = Nmad(tilt.sine, pose.axes_a.y, tilt.cosine * pose.axes_a.z);
      return tilt.angle;
    }
    if (coordinate == kEllipse) return MeasureEllipse(pose, tilt, shape);
    // A turn about Y tilts X away from Z, and one about Z tilts it towards Y.
    const bool about_y = coordinate == kSwingY;
    axis = tilt.Gradient(pose, All(about_y ? 0 : 1), All(about_y ? -1 : 0));
    const Real swing = tilt.angle * (about_y ? hn::Neg(tilt.sine) : tilt.cosine);
    return Any(shape[3] > All(0)) ? MeasurePaired(about_y, pose, shape, swing) : swing;
  }

  // For the lanes of Planner::PairSwingServos: the arc from the target, about B's own axes.
  HWY_NOINLINE Real MeasurePaired(bool about_y, const JointPose& pose, const Quad& shape,
                                  Real swing) {
    const LaneAxes own = ToAxes(pose.frame_b);
    const Lane3 target = Rotate(pose.axes_a, ToVector(shape));
    const Lane3 normal = Cross(target, own.x);
    const Real sine = hn::Sqrt(Dot(normal, normal));
    const Real angle = Atan2(sine, Dot(target, own.x));
    const Mask paired = shape[3] > All(0);
    axis = Select(paired, about_y ? own.y : own.z, axis);
    // From the opposite side any way will do.
    const Real part = Select(sine > All(1e-6F), Dot(normal, axis) / sine, All(1));
    return Select(paired, angle * part, swing);
  }

  Lane3 axis;
};

// The force at the anchors that keeps them together under a torque on both bodies.
HWY_INLINE Lane3 HoldingForce(const JointPose& pose, const InertiaPair& pair, const Lane3& torque) {
  const Lane3 parting = AddCross(Cross(pair.a.inverse * torque, pose.arm_a + pose.gap),
                                 pair.b.inverse * torque, pose.arm_b);
  return -(pose.point_mass * parting);
}

// How far a unit torque along `axis` turns the joint if it can move in no other way. No joint is
// harder to turn, so a servo that counts on this stops in time.
HWY_INLINE Real LeastInverseEffectiveMass(const JointPose& pose, const InertiaPair& pair,
                                          const Lane3& axis) {
  const auto column = [&](const Vec3& direction) HWY_ATTR {
    const Lane3 torque = All(direction);
    const Lane3 force = HoldingForce(pose, pair, torque);
    return Mad(pair.a.inverse, AddCross(torque, pose.arm_a + pose.gap, force),
               pair.b.inverse * AddCross(torque, pose.arm_b, force));
  };
  const LaneAxes s = {column({1, 0, 0}), column({0, 1, 0}), column({0, 0, 1})};
  const LaneSymmetric inertia = Inverse({s.x.x, s.y.y, s.z.z, s.x.y, s.x.z, s.y.z});
  const Real squared = Dot(axis, axis);
  return squared * squared / Dot(axis, inertia * axis);
}

// Where the joint locks the other half of its motion, the row carries along the impulse that the
// lock would answer with. That is the same constraint, but no longer coupled to the lock, so one
// sweep solves both, however long the arm or the slide.
struct Row {
  // Sets the row, and returns the angle or the length.
  HWY_INLINE Real Measure(AtomKind kind, const JointPose& pose, const InertiaPair& pair,
                          const Quad& shape) {
    if (IsLinear(kind)) return MeasureLength(CoordinateOf(kind), pose, pair);
    Turn turn;
    const Real angle = turn.Measure(CoordinateOf(kind), pose, shape);
    Lane3 force = Zero3();
    if (const Mask pinned = pose.pinned > All(0); Any(pinned))
      force = Select(pinned, HoldingForce(pose, pair, turn.axis), force);
    Aim(pose, force, turn.axis);
    return angle;
  }

  HWY_INLINE Real MeasureLength(Coordinate coordinate, const JointPose& pose,
                                const InertiaPair& pair) {
    using enum Coordinate;
    Lane3 direction = pose.axes_a.x;
    if (coordinate == kDistance) {
      const Real distance = hn::Sqrt(Dot(pose.gap, pose.gap));
      direction = Select(distance > All(1e-6F), (All(1) / distance) * pose.gap, direction);
    } else if (coordinate != kSlideX) {
      direction = coordinate == kSlideY ? pose.axes_a.y : pose.axes_a.z;
    }
    Aim(pose, direction, Zero3());
    if (const Mask aligned = pose.aligned > All(0); Any(aligned)) {
      const Lane3 turning = Mad(pair.a.inverse, unit.torque_a, pair.b.inverse * unit.torque_b);
      unit.AddTorque(
          Select(aligned, -(Inverse(pair.a.inverse + pair.b.inverse) * turning), Zero3()));
    }
    return Dot(pose.gap, direction);
  }

  // The force acts on both bodies at B's anchor, which keeps angular momentum.
  HWY_INLINE void Aim(const JointPose& pose, const Lane3& force, const Lane3& torque) {
    unit = {force, AddCross(torque, pose.arm_a + pose.gap, force),
            AddCross(torque, pose.arm_b, force)};
  }

  // For an angular row.
  HWY_INLINE Lane3 Axis(const JointPose& pose) const {
    return AddCross(unit.torque_b, unit.force, pose.arm_b);
  }

  HWY_INLINE Real Rate(const TwistPair& v) const {
    return Dot(v.b.linear - v.a.linear, unit.force) +
           (Dot(v.b.angular, unit.torque_b) - Dot(v.a.angular, unit.torque_a));
  }
  HWY_INLINE Real InverseEffectiveMass(const InertiaPair& pair) const {
    const Real turning = Dot(unit.torque_a, pair.a.inverse * unit.torque_a) +
                         Dot(unit.torque_b, pair.b.inverse * unit.torque_b);
    const Real unlocked =
        Mad(pair.a.inverse_mass + pair.b.inverse_mass, Dot(unit.force, unit.force), turning);
    if (!pair.has_locks) return unlocked;
    const Lane3 inverse_masses =
        Mad(pair.a.inverse_mass, pair.free_a, pair.b.inverse_mass * pair.free_b);
    return Select(pair.Locked(), Dot(unit.force, Scale(inverse_masses, unit.force)) + turning,
                  unlocked);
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

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_JOINTS_JOINT_ROW_INL_H_
