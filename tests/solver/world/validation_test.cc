// Every number that the API takes is tried as a NaN and as each infinity.
#include <limits>
#include <string>

#include "gtest/gtest.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

using absl::StatusCode;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

class Validation : public ::testing::Test {
 protected:
  void ExpectRefusal(const std::string& field) {
    const uint64_t hash = b_.world.hash();
    EXPECT_THAT(call_(), Refuses(StatusCode::kInvalidArgument, field));
    EXPECT_EQ(b_.world.hash(), hash) << field;
  }

  // `value` is part of what call_ passes.
  template <typename T>
  void Try(const std::string& field, T& value, std::initializer_list<T> bad) {
    const T good = value;
    for (const T& candidate : bad) {
      value = candidate;
      ExpectRefusal(field);
    }
    value = good;
  }

  template <typename T>
  void Number(const std::string& field, T& value) {
    Try<T>(field, value, {kNan, kInfinity, -kInfinity});
  }

  void Vector(const std::string& field, auto& v) {
    Number(field + ".x", v.x);
    Number(field + ".y", v.y);
    Number(field + ".z", v.z);
  }

  void Pose(Position& position, Quat& rotation) {
    Vector("position", position);
    Vector("rotation", rotation);
    Number("rotation.w", rotation.w);
    Try("rotation", rotation, {{0, 0, 0, 0}});
    Try("position.y", position.y, {2e6});
  }

  void Properties(BodyProperties& p) {
    Try("mass", *p.mass, {kNan, kInfinity, 0.0F, -1.0F});
    Try("density", p.density, {kNan, kInfinity, 0.0F});
    Vector("center_of_mass", *p.center_of_mass);
    Symmetric3& i = *p.inertia;
    for (const auto& [name, value] : {std::pair{"xx", &i.xx},
                                      {"yy", &i.yy},
                                      {"zz", &i.zz},
                                      {"xy", &i.xy},
                                      {"xz", &i.xz},
                                      {"yz", &i.yz}}) {
      Number(std::string("inertia.") + name, *value);
    }
    Try("inertia", i, {{}, {1, 1, 1, 2, 0, 0}, {1, -1, 1}, {1e-9F, 1e9F, 1}});
    Try("friction", p.friction, {kNan, kInfinity, -0.1F});
    Try("restitution", p.restitution, {kNan, 1.1F, -0.1F});
    Try("linear_damping", p.linear_damping, {kNan, kInfinity, -1.0F});
    Try("angular_damping", p.angular_damping, {kNan, kInfinity, -1.0F});
    Number("gravity_scale", p.gravity_scale);
    Try("motion", p.motion, {static_cast<Motion>(3)});
    Try("presence", p.presence, {static_cast<Presence>(3), Presence::kQueryOnly});
    Try<std::optional<float>>("report_hit_speed", p.report_hit_speed, {kNan, kInfinity, -1.0F});
  }

  // Shows that the refusals came from the one bad value.
  void ExpectAccepted() { EXPECT_EQ(call_(), absl::OkStatus()); }

  Builder b_;
  BodyProperties properties_ = {
      .shape = b_.Cube(), .mass = 1, .center_of_mass = Vec3{}, .inertia = Symmetric3{1, 1, 1}};
  BodyId body_ = b_.Add({.properties = properties_});
  std::function<absl::Status()> call_;
};

TEST_F(Validation, Settings) {
  WorldSettings s;
  call_ = [&] { return b_.world.SetSettings(s); };
  Try<double>("tick_rate", s.tick_rate, {kNan, kInfinity, 0});
  Vector("gravity", s.gravity);
  Try("substeps", s.substeps, {0, 65});
  Try("iterations", s.iterations, {0, 17});
  Try<double>("expected_tick_rate", s.expected_tick_rate, {kNan, -60, 0.5, 1001});
  Try("min_substeps", s.min_substeps, {0, 65});
  Try("max_substeps", s.max_substeps, {0, 65});
  Try("tau", s.tau, {kNan, -0.1F, 0.99F});
  Try("damping", s.damping, {kNan, 0.0F, 1.1F});
  Try("max_push_speed", s.max_push_speed, {kNan, -1.0F});
  Try("restitution_threshold", s.restitution_threshold, {kNan, -1.0F});
  Number("max_distance", s.max_distance);
  s.max_push_speed = s.restitution_threshold = kInfinity;
  ExpectAccepted();
}

TEST_F(Validation, NewBody) {
  BodyDef def = {.properties = properties_, .linear_velocity = {1, 0, 0}};
  call_ = [&] { return b_.world.CreateBody(def).status(); };
  Properties(def.properties);
  Pose(def.position, def.rotation);
  Vector("linear_velocity", def.linear_velocity);
  Vector("angular_velocity", def.angular_velocity);
  Try("linear_velocity", def.linear_velocity, {Splat(9000)});
  Try("linear_velocity", def.properties.motion, {Motion::kStatic});
  Try("asleep", def.asleep, {true});
  Try("shape", def.properties, {{}});
  Try("motion", def.properties.shape, {b_.Add(Terrain(1, 1, [](float, float) { return 0; }))});
  Try("density", def.properties, {{.shape = b_.Cube(1e4F)}});
  ExpectAccepted();
}

TEST_F(Validation, BodyUpdate) {
  call_ = [&] { return b_.world.UpdateBody(body_, properties_); };
  Properties(properties_);
  ExpectAccepted();
  properties_.group = 9;
  EXPECT_THAT(call_(), Refuses(StatusCode::kNotFound, "group"));
  properties_.shape = 9;
  EXPECT_THAT(call_(), Refuses(StatusCode::kNotFound, "shape"));
}

TEST_F(Validation, Poses) {
  Position position;
  Quat rotation;
  call_ = [&] { return b_.world.Teleport(body_, position, rotation); };
  Pose(position, rotation);
  call_ = [&] { return b_.world.SetKinematicTarget(body_, position, rotation); };
  EXPECT_THAT(call_(), Refuses(StatusCode::kFailedPrecondition, "id"));
  b_.Update(body_, [](BodyProperties& p) { p.motion = Motion::kKinematic; });
  Pose(position, rotation);
  Try("position", position.x, {1000.0});
  ExpectAccepted();
}

TEST_F(Validation, MeshMayBeKinematicButNoSensor) {
  BodyProperties p = {.shape = b_.Add(Terrain(1, 1, [](float, float) { return 0; })),
                      .motion = Motion::kKinematic};
  call_ = [&] { return b_.world.UpdateBody(body_, p); };
  Try("presence", p.presence, {Presence::kSensor});
  ExpectAccepted();
}

TEST_F(Validation, PosesInBulk) {
  const std::vector<BodyId> ids = {body_, b_.Add({.properties = properties_})};
  std::vector<Position> positions = {{1, 0, 0}, {}};
  std::vector<Quat> rotations(2);
  call_ = [&] { return b_.world.SetPoses(ids, positions, rotations); };
  Vector("positions[1]", positions[1]);
  Vector("rotations[1]", rotations[1]);
  Try("rotations[1]", rotations[1], {{0, 0, 0, 0}});
  Try("positions", positions, {std::vector<Position>(1)});
  Try("rotations", rotations, {std::vector<Quat>(3)});
  ExpectAccepted();
}

TEST_F(Validation, RadialImpulse) {
  RadialImpulse blast = {.center = {1, 0, 0}, .radius = 2};
  call_ = [&] { return b_.world.ApplyRadialImpulse(blast); };
  Vector("center", blast.center);
  Try("radius", blast.radius, {kNan, kInfinity, 0.0F, -1.0F});
  Try("impulse", blast.impulse, {kNan, kInfinity, 1e30F, -1e30F});
  Number("speed", blast.speed);
  Try("falloff", blast.falloff, {kNan, -0.1F, 1.1F});
  ExpectAccepted();
}

TEST_F(Validation, Loads) {
  Load load = {.linear = {1, 0, 0}, .point = Position{}};
  for (const bool impulse : {false, true}) {
    call_ = [&] {
      return impulse ? b_.world.ApplyImpulse(body_, load) : b_.world.ApplyForce(body_, load);
    };
    const std::string linear = impulse ? "impulse" : "force";
    const std::string angular = impulse ? "angular_impulse" : "torque";
    Vector(linear, load.linear);
    Vector(angular, load.angular);
    Vector("point", *load.point);
    Try(linear, load.linear.y, {1e30F});
    Try(angular, load.angular.y, {1e30F});
    Try("point", load.point->y, {1e6});
    ExpectAccepted();
  }
}

TEST_F(Validation, Joints) {
  ConstraintDef def = {.body_b = body_};
  call_ = [&] { return b_.world.CreateConstraint(def).status(); };
  Vector("ball_socket.anchor", def.joint.emplace<BallSocketDef>().anchor);
  Vector("weld.anchor", def.joint.emplace<WeldDef>().anchor);
  Try("weld.anchor", std::get<WeldDef>(def.joint).anchor.x, {1e6});

  HingeDef& hinge = def.joint.emplace<HingeDef>(HingeDef{{}, {0, 1, 0}, Limit{-1, 1}});
  Vector("hinge.anchor", hinge.anchor);
  Vector("hinge.axis", hinge.axis);
  Try("hinge.axis", hinge.axis, {{}});
  Number("hinge.limit.min", hinge.limit->min);
  Try("hinge.limit.max", hinge.limit->max, {kNan, kInfinity, -2.0F, 6.0F});

  RagdollDef& ragdoll = def.joint.emplace<RagdollDef>(RagdollDef{{}, {0, 1, 0}, 1, Limit{}});
  Vector("ragdoll.anchor", ragdoll.anchor);
  Vector("ragdoll.axis", ragdoll.axis);
  Try("ragdoll.cone_angle", ragdoll.cone_angle, {kNan, -0.1F, 3.2F});
  Number("ragdoll.twist.min", ragdoll.twist->min);
  Number("ragdoll.twist.max", ragdoll.twist->max);
  Try("body_b", def.body_a, {body_});

  def.id = Must(b_.world.CreateConstraint(def));
  call_ = [&] { return b_.world.UpdateConstraint(def); };
  Try("ragdoll.anchor", ragdoll.anchor.x, {1.0});
  Try("ragdoll.axis", ragdoll.axis.x, {1.0F});
  Try("body_b", def.body_b, {kWorldBody});
  ExpectAccepted();
}

TEST_F(Validation, FeelAndBreaking) {
  ConstraintDef def = {.body_b = body_};
  call_ = [&] { return b_.world.CreateConstraint(def).status(); };
  Try("break_force", def.break_force, {kNan, -1.0F});
  Try("break_torque", def.break_torque, {kNan, -1.0F});
  Try<Feel>("angular_feel", def.angular_feel, {Factors{}});
  Number("linear_feel.factors.tau", def.linear_feel.emplace<Factors>().tau);
  Number("linear_feel.compliance.bias", def.linear_feel.emplace<Compliance>().bias);
  Try<Feel>("linear_feel.oscillator.frequency", def.linear_feel, {Oscillator{}});
  Try<Feel>("linear_feel.elasticity", def.linear_feel, {Elasticity{}});
  ExpectAccepted();
}

TEST_F(Validation, RangesAndAxes) {
  ConstraintDef def = {.body_b = body_};
  call_ = [&] { return b_.world.CreateConstraint(def).status(); };
  constexpr Vec3 kX = {1, 0, 0};
  constexpr Vec3 kY = {0, 1, 0};
  const auto refused = [&](const std::string& field, const JointDef& joint) {
    Try(field, def.joint, {joint});
  };
  refused("cone_limit.limit", ConeLimitDef{kX, {}, {0, 0}});
  refused("cone_limit.limit", ConeLimitDef{kX, {}, {kPi, kPi}});
  refused("cone_limit.limit.min", ConeLimitDef{kX, {}, {-0.1F, 1}});
  refused("cone_limit.axis_b", ConeLimitDef{kX, Vec3{}, {0, 1}});
  refused("elliptical_cone.reference", EllipticalConeDef{kX, -3 * kX, {}, {0, 1, 0, 1}});
  refused("elliptical_cone.ellipse.min_across", EllipticalConeDef{kX, kY, {}, {0.1F, 1, 0, 1}});
  refused("elliptical_cone.ellipse.max_along", EllipticalConeDef{kX, kY, {}, {0, kPi, 0, 1}});
  refused("elliptical_cone.ellipse.max_across", EllipticalConeDef{kX, kY, {}, {0, 1, 0, 0}});
  refused("ragdoll.reference", RagdollDef{.axis = kX, .ellipse = Ellipse{0, 1, 0, 1}});
  refused("distance_limit.limit.min", DistanceLimitDef{.limit = Limit{-1, 1}});
  refused("point_on_line.limit.max", PointOnLineDef{.axis = kX, .limit = Limit{1, 0}});
  refused("point_on_plane.limit.min", PointOnPlaneDef{.axis = kX, .limit = {kInfinity, kInfinity}});
  refused("spring.feel", SpringDef{});
  refused("twist_servo.servo.target", TwistServoDef{kX, {3.2F, 1}});
  refused("angular_motor.motor.max_force", AngularMotorDef{kX, {1, -1}});
  refused("angular_servo.servo.target", AngularServoDef{{{0, 0, 0, 0}}});
  refused("wheel.suspension", WheelDef{.axis = kX, .reference = kY});
  refused("six_axis.about_y.limit.max",
          SixAxisDef{.axis = kX, .reference = kY, .about_y = {Limit{0, 4}}});
  def.local_frames.emplace();
  refused("hinge.axis", HingeDef{.axis = kX});
  Try("local_frames.b.rotation", def.local_frames->b.rotation, {{0, 0, 0, 0}});
  Try("local_frames.b.position", def.local_frames->b.position.x, {1e6});
  ExpectAccepted();
}

TEST_F(Validation, Groups) {
  GroupDef def;
  call_ = [&] { return b_.world.CreateGroup(def).status(); };
  Try("multiplier", def.multiplier, {0, -1, 65});
  Try("name", def.name, {std::string(129, 'x')});
  ExpectAccepted();
}

}  // namespace
}  // namespace taut::testing
