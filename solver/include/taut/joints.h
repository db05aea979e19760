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
#include <vector>

#include "taut/fields.h"
#include "taut/limits.h"
#include "taut/types.h"

namespace taut {

// Four ways to say how a part of a constraint gives way. With none, it is as the world's settings
// say.

// On the world's tau and damping. Each from 0 to 1000; the results are kept to 0 <= tau <= damping
// <= 1.
struct Factors {
  float tau = 1;
  float damping = 1;

  static constexpr const char* kName = "factors";
  static constexpr void ListFields(auto& field) {
    field("tau", &Factors::tau);
    field("damping", &Factors::damping);
  }
};

struct Compliance {
  float softness = 0;  // the speed that a unit of force is allowed: (m/s)/N or (rad/s)/(N m)
  float bias = 0.2F;   // the share of the error corrected in a sub-step, 0 to 1

  static constexpr const char* kName = "compliance";
  static constexpr void ListFields(auto& field) {
    field("softness", &Compliance::softness);
    field("bias", &Compliance::bias);
  }
};

// As a spring that would make the two bodies alone swing so.
struct Oscillator {
  float frequency = 0;  // Hz, above 0
  float damping_ratio = 1;

  static constexpr const char* kName = "oscillator";
  static constexpr void ListFields(auto& field) {
    field("frequency", &Oscillator::frequency);
    field("damping_ratio", &Oscillator::damping_ratio);
  }
};

// As a spring and a damper, whatever the masses. At least one is above 0.
struct Elasticity {
  float stiffness = 0;  // N/m or N m/rad
  float damping = 0;    // N s/m or N m s/rad

  static constexpr const char* kName = "elasticity";
  static constexpr void ListFields(auto& field) {
    field("stiffness", &Elasticity::stiffness);
    field("damping", &Elasticity::damping);
  }
};

using Feel = std::variant<std::monostate, Factors, Compliance, Oscillator, Elasticity>;

// Equal bounds lock. Lengths may be infinite. Twists lie within [-2 pi, 2 pi], at most a full turn
// apart, and a full turn is no limit.
struct Limit {
  float min = 0;
  float max = 0;
  Feel feel;

  static constexpr void ListFields(auto& field) {
    using T = Limit;
    field("min", &T::min);
    field("max", &T::max);
    field("feel", &T::feel);
  }
};

// Drives. `max_force` is a torque for an angle; it may be infinite, and at 0 the drive is off.
struct Motor {
  float velocity = 0;  // m/s or rad/s
  float max_force = 0;

  static constexpr const char* kName = "motor";
  static constexpr void ListFields(auto& field) {
    field("velocity", &Motor::velocity);
    field("max_force", &Motor::max_force);
  }
};

struct Servo {
  float target = 0;  // m, or radians from -pi to pi or within the limit; it never turns through pi
  float max_force = 0;
  Feel feel;
  float target_velocity = 0;  // at which the target moves, so that it does not lag

  static constexpr const char* kName = "servo";
  static constexpr void ListFields(auto& field) {
    using T = Servo;
    field("target", &T::target);
    field("max_force", &T::max_force);
    field("feel", &T::feel);
    field("target_velocity", &T::target_velocity);
  }
};

using Drive = std::variant<std::monostate, Motor, Servo>;

struct SpinMotor {
  Vec3 velocity;  // rad/s
  float max_torque = 0;

  static constexpr const char* kName = "motor";
  static constexpr void ListFields(auto& field) {
    field("velocity", &SpinMotor::velocity);
    field("max_torque", &SpinMotor::max_torque);
  }
};

// Turns by the shortest way.
struct PoseServo {
  Quat target;
  float max_torque = 0;
  Feel feel;
  Vec3 target_velocity;  // rad/s, about the axes of A's frame

  static constexpr const char* kName = "servo";
  static constexpr void ListFields(auto& field) {
    using T = PoseServo;
    field("target", &T::target);
    field("max_torque", &T::max_torque);
    field("feel", &T::feel);
    field("target_velocity", &T::target_velocity, {.omit_if_default = true});
  }
};

// Bounds on the tilt of B's axis towards the reference direction, and across it. The minima make an
// inner ellipse, and are both 0 or both positive; the maxima, above 0 and below pi, make an outer
// one.
struct Ellipse {
  float min_along = 0, max_along = 0;
  float min_across = 0, max_across = 0;
  Feel feel;

  static constexpr void ListFields(auto& field) {
    using T = Ellipse;
    field("min_along", &T::min_along);
    field("max_along", &T::max_along);
    field("min_across", &T::min_across);
    field("max_across", &T::max_across);
    field("feel", &T::feel);
  }
};

// Single constraints.

struct BallSocketDef {
  Position anchor;

  static constexpr const char* kName = "ball_socket";
  static constexpr void ListFields(auto& field) { field("anchor", &BallSocketDef::anchor); }
};

struct FixedAngleDef {
  static constexpr const char* kName = "fixed_angle";
  static constexpr void ListFields(auto& /*field*/) {}
};

// Keeps the axes together.
struct HingeAngleDef {
  Vec3 axis;
  std::optional<Limit> limit;

  static constexpr const char* kName = "hinge_angle";
  static constexpr void ListFields(auto& field) {
    field("axis", &HingeAngleDef::axis);
    field("limit", &HingeAngleDef::limit);
  }
};

// Keeps B's anchor on the line through A's.
struct PointOnLineDef {
  Position anchor;
  Vec3 axis;
  std::optional<Position> anchor_b;
  std::optional<Limit> limit;

  static constexpr const char* kName = "point_on_line";
  static constexpr void ListFields(auto& field) {
    using T = PointOnLineDef;
    field("anchor", &T::anchor);
    field("axis", &T::axis);
    field("anchor_b", &T::anchor_b);
    field("limit", &T::limit);
  }
};

// Keeps B's anchor within `limit` of the plane through A's, whose normal is the axis.
struct PointOnPlaneDef {
  Position anchor;
  Vec3 axis;
  std::optional<Position> anchor_b;
  Limit limit;

  static constexpr const char* kName = "point_on_plane";
  static constexpr void ListFields(auto& field) {
    using T = PointOnPlaneDef;
    field("anchor", &T::anchor);
    field("axis", &T::axis);
    field("anchor_b", &T::anchor_b);
    field("limit", &T::limit);
  }
};

struct DistanceLimitDef {
  Position anchor;
  std::optional<Position> anchor_b;
  std::optional<Limit> limit;  // at least 0; if left out, it is set to the present distance
  Motor motor;                 // a winch: it only pulls, and a negative velocity winds in

  static constexpr const char* kName = "distance_limit";
  static constexpr void ListFields(auto& field) {
    using T = DistanceLimitDef;
    field("anchor", &T::anchor);
    field("anchor_b", &T::anchor_b);
    field("limit", &T::limit);
    field("motor", &T::motor);
  }
};

struct TwistAngleDef {
  Vec3 axis;
  std::optional<Vec3> axis_b;
  Limit limit;

  static constexpr const char* kName = "twist_angle";
  static constexpr void ListFields(auto& field) {
    using T = TwistAngleDef;
    field("axis", &T::axis);
    field("axis_b", &T::axis_b);
    field("limit", &T::limit);
  }
};

// Bounds the angle between the axes, within [0, pi]. It cannot lock it at either end.
struct ConeLimitDef {
  Vec3 axis;
  std::optional<Vec3> axis_b;
  Limit limit;

  static constexpr const char* kName = "cone_limit";
  static constexpr void ListFields(auto& field) {
    using T = ConeLimitDef;
    field("axis", &T::axis);
    field("axis_b", &T::axis_b);
    field("limit", &T::limit);
  }
};

struct EllipticalConeDef {
  Vec3 axis;
  Vec3 reference;
  std::optional<Vec3> axis_b;
  Ellipse ellipse;

  static constexpr const char* kName = "elliptical_cone";
  static constexpr void ListFields(auto& field) {
    using T = EllipticalConeDef;
    field("axis", &T::axis);
    field("reference", &T::reference);
    field("axis_b", &T::axis_b);
    field("ellipse", &T::ellipse);
  }
};

struct SpringDef {
  Position anchor;
  std::optional<Position> anchor_b;
  std::optional<float> rest_length;  // if left out, it is set to the present distance
  Feel feel;                         // required

  static constexpr const char* kName = "spring";
  static constexpr void ListFields(auto& field) {
    using T = SpringDef;
    field("anchor", &T::anchor);
    field("anchor_b", &T::anchor_b);
    field("rest_length", &T::rest_length);
    field("feel", &T::feel);
  }
};

// Drives on their own. They hold nothing else.

struct AngularMotorDef {
  Vec3 axis;
  Motor motor;

  static constexpr const char* kName = "angular_motor";
  static constexpr void ListFields(auto& field) {
    field("axis", &AngularMotorDef::axis);
    field("motor", &AngularMotorDef::motor);
  }
};

struct LinearMotorDef {
  Position anchor;
  Vec3 axis;
  std::optional<Position> anchor_b;
  Motor motor;

  static constexpr const char* kName = "linear_motor";
  static constexpr void ListFields(auto& field) {
    using T = LinearMotorDef;
    field("anchor", &T::anchor);
    field("axis", &T::axis);
    field("anchor_b", &T::anchor_b);
    field("motor", &T::motor);
  }
};

struct AngularServoDef {
  PoseServo servo;

  static constexpr const char* kName = "angular_servo";
  static constexpr void ListFields(auto& field) { field("servo", &AngularServoDef::servo); }
};

struct TwistServoDef {
  Vec3 axis;
  Servo servo;

  static constexpr const char* kName = "twist_servo";
  static constexpr void ListFields(auto& field) {
    field("axis", &TwistServoDef::axis);
    field("servo", &TwistServoDef::servo);
  }
};

struct LinearServoDef {
  Position anchor;
  std::optional<Position> anchor_b;
  Vec3 target;  // from A's anchor to B's
  float max_force = 0;
  Feel feel;
  Vec3 target_velocity;

  static constexpr const char* kName = "linear_servo";
  static constexpr void ListFields(auto& field) {
    using T = LinearServoDef;
    field("anchor", &T::anchor);
    field("anchor_b", &T::anchor_b);
    field("target", &T::target);
    field("max_force", &T::max_force);
    field("feel", &T::feel);
    field("target_velocity", &T::target_velocity, {.omit_if_default = true});
  }
};

struct LinearAxisServoDef {
  Position anchor;
  Vec3 axis;
  std::optional<Position> anchor_b;
  Servo servo;

  static constexpr const char* kName = "linear_axis_servo";
  static constexpr void ListFields(auto& field) {
    using T = LinearAxisServoDef;
    field("anchor", &T::anchor);
    field("axis", &T::axis);
    field("anchor_b", &T::anchor_b);
    field("servo", &T::servo);
  }
};

// Joints.

struct HingeDef {
  Position anchor;
  Vec3 axis;
  std::optional<Limit> limit;
  Drive drive;
  float friction = 0;  // N m

  static constexpr const char* kName = "hinge";
  static constexpr void ListFields(auto& field) {
    using T = HingeDef;
    field("anchor", &T::anchor);
    field("axis", &T::axis);
    field("limit", &T::limit);
    field("drive", &T::drive, {.flattened = true});
    field("friction", &T::friction);
  }
};

struct PrismaticDef {
  Position anchor;
  Vec3 axis;
  std::optional<Limit> limit;
  Drive drive;
  bool free_twist = false;  // lets B turn about the axis too
  float friction = 0;       // N

  static constexpr const char* kName = "prismatic";
  static constexpr void ListFields(auto& field) {
    using T = PrismaticDef;
    field("anchor", &T::anchor);
    field("axis", &T::axis);
    field("limit", &T::limit);
    field("drive", &T::drive, {.flattened = true});
    field("free_twist", &T::free_twist);
    field("friction", &T::friction);
  }
};

// Joins two shafts: they may bend, but twist together.
struct UniversalDef {
  Position anchor;
  Vec3 axis;
  std::optional<Vec3> axis_b;
  std::variant<std::monostate, SpinMotor, PoseServo> drive;

  static constexpr const char* kName = "universal";
  static constexpr void ListFields(auto& field) {
    using T = UniversalDef;
    field("anchor", &T::anchor);
    field("axis", &T::axis);
    field("axis_b", &T::axis_b);
    field("drive", &T::drive, {.flattened = true});
  }
};

struct WeldDef {
  Position anchor;

  static constexpr const char* kName = "weld";
  static constexpr void ListFields(auto& field) { field("anchor", &WeldDef::anchor); }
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
  float friction = 0;  // N m

  static constexpr const char* kName = "ragdoll";
  static constexpr void ListFields(auto& field) {
    using T = RagdollDef;
    field("anchor", &T::anchor);
    field("axis", &T::axis);
    field("cone_angle", &T::cone_angle);
    field("twist", &T::twist);
    field("cone_feel", &T::cone_feel);
    field("ellipse", &T::ellipse);
    field("reference", &T::reference);
    field("axis_b", &T::axis_b);
    field("servo", &T::servo);
    field("friction", &T::friction);
  }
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

  static constexpr const char* kName = "wheel";
  static constexpr void ListFields(auto& field) {
    using T = WheelDef;
    field("anchor", &T::anchor);
    field("axis", &T::axis);
    field("reference", &T::reference);
    field("suspension", &T::suspension);
    field("travel", &T::travel);
    field("steering", &T::steering);
    field("motor", &T::motor);
    field("brake", &T::brake);
  }
};

// Free with no limit, and locked by equal bounds.
struct AxisDef {
  std::optional<Limit> limit;
  Drive drive;

  static constexpr void ListFields(auto& field) {
    field("limit", &AxisDef::limit);
    field("drive", &AxisDef::drive, {.flattened = true});
  }
};

// `about_x` is the twist. `about_y` and `about_z` are the two parts of the swing's rotation vector,
// each within [-pi, pi].
struct SixAxisDef {
  Position anchor;
  Vec3 axis;
  Vec3 reference;
  AxisDef along_x, along_y, along_z;
  AxisDef about_x, about_y, about_z;

  static constexpr const char* kName = "six_axis";
  static constexpr void ListFields(auto& field) {
    using T = SixAxisDef;
    field("anchor", &T::anchor);
    field("axis", &T::axis);
    field("reference", &T::reference);
    field("along_x", &T::along_x);
    field("along_y", &T::along_y);
    field("along_z", &T::along_z);
    field("about_x", &T::about_x);
    field("about_y", &T::about_y);
    field("about_z", &T::about_z);
  }
};

// Machines.

// Couples the turns of two bodies, which other constraints must hold on their axles.
struct GearDef {
  Vec3 axis;  // A's
  std::optional<Vec3> axis_b;
  float ratio = 1;                   // turns of A for each turn of B the other way
  bool carried = false;              // what carries the axles may turn; this needs both anchors
  std::optional<Position> anchor;    // on A's axle
  std::optional<Position> anchor_b;  // on B's

  static constexpr const char* kName = "gear";
  static constexpr void ListFields(auto& field) {
    using T = GearDef;
    field("axis", &T::axis);
    field("axis_b", &T::axis_b);
    field("ratio", &T::ratio);
    field("carried", &T::carried);
    field("anchor", &T::anchor);
    field("anchor_b", &T::anchor_b);
  }
};

// Couples the turn of A, the pinion, to the slide of B, the rack. Other constraints must guide
// both.
struct RackAndPinionDef {
  Position anchor;   // on the pinion's axle
  Vec3 axis;         // the pinion's axle
  Vec3 axis_b;       // along the rack
  float radius = 0;  // m that the rack moves for each radian

  static constexpr const char* kName = "rack_and_pinion";
  static constexpr void ListFields(auto& field) {
    using T = RackAndPinionDef;
    field("anchor", &T::anchor);
    field("axis", &T::axis);
    field("axis_b", &T::axis_b);
    field("radius", &T::radius);
  }
};

// A rope from A's anchor over two fixed points to B's. Its length is A's part plus `ratio` times
// B's.
struct PulleyDef {
  Position anchor;
  Position anchor_b;
  Position pulley_a;  // in world space
  Position pulley_b;
  float ratio = 1;                  // the falls of rope on B's side, for each on A's
  float min_length = 0;             // m
  std::optional<float> max_length;  // m; if left out, it is set to the present length

  static constexpr const char* kName = "pulley";
  static constexpr void ListFields(auto& field) {
    using T = PulleyDef;
    field("anchor", &T::anchor);
    field("anchor_b", &T::anchor_b);
    field("pulley_a", &T::pulley_a);
    field("pulley_b", &T::pulley_b);
    field("ratio", &T::ratio);
    field("min_length", &T::min_length);
    field("max_length", &T::max_length);
  }
};

// Keeps B's anchor on a smooth curve that A carries.
struct PathDef {
  Position anchor;
  std::vector<Position> points;  // on the curve, in A's own coordinates
  bool closed = false;           // otherwise B stops at the ends
  bool turns = false;            // B keeps `axis` along the curve, and does not roll about it
  Vec3 axis;
  Motor motor;  // along the curve

  static constexpr const char* kName = "path";
  static constexpr void ListFields(auto& field) {
    using T = PathDef;
    field("anchor", &T::anchor);
    field("points", &T::points, {.max_items = limits::kMaxPathPoints});
    field("closed", &T::closed);
    field("turns", &T::turns);
    field("axis", &T::axis);
    field("motor", &T::motor);
  }
};

using JointDef =
    std::variant<BallSocketDef, HingeDef, WeldDef, RagdollDef, PrismaticDef, UniversalDef, WheelDef,
                 SixAxisDef, FixedAngleDef, HingeAngleDef, PointOnLineDef, PointOnPlaneDef,
                 DistanceLimitDef, TwistAngleDef, ConeLimitDef, EllipticalConeDef, SpringDef,
                 AngularMotorDef, LinearMotorDef, AngularServoDef, TwistServoDef, LinearServoDef,
                 LinearAxisServoDef, GearDef, RackAndPinionDef, PulleyDef, PathDef>;

}  // namespace taut

#endif  // TAUT_JOINTS_H_
