// The kinds of constraint. docs/constraints.md has a table of what each one holds.
//
// A constraint has a frame on each body. X is its axis and Y its reference direction, and every
// angle, position and target is of B's frame in A's, right-handed. The members `anchor`, `axis` and
// `reference` place both frames, in world space, at the poses that the bodies have at creation;
// `anchor_b` and `axis_b` place B's apart. Leave them all out to give ConstraintDef::local_frames.
#ifndef TAUT_JOINTS_H_
#define TAUT_JOINTS_H_

#include <optional>
#include <variant>

#include "taut/types.h"

namespace taut {

// Four ways to say how a part of a constraint gives way. With none, it is as the world's settings
// say.

// On the world's tau and damping. Each from 0 to 1000; the results are kept to 0 <= tau <= damping
// <= 1.
struct Factors {
  float tau = 1;
  float damping = 1;
};

struct Compliance {
  float softness = 0;  // the speed that a unit of force is allowed: (m/s)/N or (rad/s)/(N m)
  float bias = 0.2F;   // the share of the error corrected in a sub-step, 0 to 1
};

// As a spring that would make the two bodies alone swing so.
struct Oscillator {
  float frequency = 0;  // Hz, above 0
  float damping_ratio = 1;
};

// As a spring and a damper, whatever the masses. At least one is above 0.
struct Elasticity {
  float stiffness = 0;  // N/m or N m/rad
  float damping = 0;    // N s/m or N m s/rad
};

using Feel = std::variant<std::monostate, Factors, Compliance, Oscillator, Elasticity>;

// Equal bounds lock. Lengths may be infinite. Twists lie within [-2 pi, 2 pi], at most a full turn
// apart, and a full turn is no limit.
struct Limit {
  float min = 0;
  float max = 0;
  Feel feel;
};

// Drives. `max_force` is a torque for an angle; it may be infinite, and at 0 the drive is off.
struct Motor {
  float velocity = 0;  // m/s or rad/s
  float max_force = 0;
};

struct Servo {
  float target = 0;  // m, or radians from -pi to pi or within the limit; it never turns through pi
  float max_force = 0;
  Feel feel;
};

using Drive = std::variant<std::monostate, Motor, Servo>;

struct SpinMotor {
  Vec3 velocity;  // rad/s
  float max_torque = 0;
};

// Turns by the shortest way.
struct PoseServo {
  Quat target;
  float max_torque = 0;
  Feel feel;
};

// Bounds on the tilt of B's axis towards the reference direction, and across it. The minima make an
// inner ellipse, and are both 0 or both positive; the maxima, above 0 and below pi, make an outer
// one.
struct Ellipse {
  float min_along = 0, max_along = 0;
  float min_across = 0, max_across = 0;
  Feel feel;
};

// Single constraints.

struct BallSocketDef {
  Position anchor;
};

struct FixedAngleDef {};

// Keeps the axes together.
struct HingeAngleDef {
  Vec3 axis;
  std::optional<Limit> limit;
};

// Keeps B's anchor on the line through A's.
struct PointOnLineDef {
  Position anchor;
  Vec3 axis;
  std::optional<Position> anchor_b;
  std::optional<Limit> limit;
};

// Keeps B's anchor within `limit` of the plane through A's, whose normal is the axis.
struct PointOnPlaneDef {
  Position anchor;
  Vec3 axis;
  std::optional<Position> anchor_b;
  Limit limit;
};

struct DistanceLimitDef {
  Position anchor;
  std::optional<Position> anchor_b;
  std::optional<Limit> limit;  // at least 0; if left out, it is set to the present distance
};

struct TwistAngleDef {
  Vec3 axis;
  std::optional<Vec3> axis_b;
  Limit limit;
};

// Bounds the angle between the axes, within [0, pi]. It cannot lock it at either end.
struct ConeLimitDef {
  Vec3 axis;
  std::optional<Vec3> axis_b;
  Limit limit;
};

struct EllipticalConeDef {
  Vec3 axis;
  Vec3 reference;
  std::optional<Vec3> axis_b;
  Ellipse ellipse;
};

struct SpringDef {
  Position anchor;
  std::optional<Position> anchor_b;
  std::optional<float> rest_length;  // if left out, it is set to the present distance
  Feel feel;                         // required
};

// Drives on their own. They hold nothing else.

struct AngularMotorDef {
  Vec3 axis;
  Motor motor;
};

struct LinearMotorDef {
  Position anchor;
  Vec3 axis;
  std::optional<Position> anchor_b;
  Motor motor;
};

struct AngularServoDef {
  PoseServo servo;
};

struct TwistServoDef {
  Vec3 axis;
  Servo servo;
};

struct LinearServoDef {
  Position anchor;
  std::optional<Position> anchor_b;
  Vec3 target;  // from A's anchor to B's
  float max_force = 0;
  Feel feel;
};

struct LinearAxisServoDef {
  Position anchor;
  Vec3 axis;
  std::optional<Position> anchor_b;
  Servo servo;
};

// Joints.

struct HingeDef {
  Position anchor;
  Vec3 axis;
  std::optional<Limit> limit;
  Drive drive;
  float friction = 0;  // N m
};

struct PrismaticDef {
  Position anchor;
  Vec3 axis;
  std::optional<Limit> limit;
  Drive drive;
  bool free_twist = false;  // lets B turn about the axis too
};

// Joins two shafts: they may bend, but twist together.
struct UniversalDef {
  Position anchor;
  Vec3 axis;
  std::optional<Vec3> axis_b;
  std::variant<std::monostate, SpinMotor, PoseServo> drive;
};

struct WeldDef {
  Position anchor;
};

// A ball socket that keeps B's axis within a cone around A's, and limits the twist about it.
struct RagdollDef {
  Position anchor;
  Vec3 axis;
  float cone_angle = 0;  // from the axis to the cone's side, 0 to pi
  std::optional<Limit> twist;
  Feel cone_feel;
  std::optional<Ellipse> ellipse;  // in place of `cone_angle`; needs `reference`
  std::optional<Vec3> reference;
  std::optional<Vec3> axis_b;
  std::optional<PoseServo> servo;
};

// A is the chassis and B the wheel. The axis is the axle; the wheel rises along the reference
// direction, and steers about it.
struct WheelDef {
  Position anchor;
  Vec3 axis;
  Vec3 reference;
  Feel suspension;  // required; at rest where the wheel starts
  std::optional<Limit> travel;
  std::optional<Servo> steering;  // within pi / 2; if left out, the wheel is held straight
  Motor motor;
  float brake = 0;  // N m
};

// Free with no limit, and locked by equal bounds.
struct AxisDef {
  std::optional<Limit> limit;
  Drive drive;
};

// `about_x` is the twist. `about_y` and `about_z` are the two parts of the swing's rotation vector,
// each within [-pi, pi].
struct SixAxisDef {
  Position anchor;
  Vec3 axis;
  Vec3 reference;
  AxisDef along_x, along_y, along_z;
  AxisDef about_x, about_y, about_z;
};

using JointDef =
    std::variant<BallSocketDef, HingeDef, WeldDef, RagdollDef, PrismaticDef, UniversalDef, WheelDef,
                 SixAxisDef, FixedAngleDef, HingeAngleDef, PointOnLineDef, PointOnPlaneDef,
                 DistanceLimitDef, TwistAngleDef, ConeLimitDef, EllipticalConeDef, SpringDef,
                 AngularMotorDef, LinearMotorDef, AngularServoDef, TwistServoDef, LinearServoDef,
                 LinearAxisServoDef>;

}  // namespace taut

#endif  // TAUT_JOINTS_H_
