// Motors, servos and friction.
#include <cmath>
#include <vector>

#include "tests/solver/joints/rig.h"

namespace taut::testing {
namespace {

TEST(Drive, TorqueCapSetsTheAccelerationAtAnyRate) {
  AtAnyRate(kNoGravity, [](const WorldSettings& settings, int multiplier) {
    Rig rig(HingeDef{{}, kZ, {}, Motor{100, 2}}, settings, multiplier);
    rig.Run(1);
    EXPECT_NEAR(rig.body().angular_velocity.z, 2, 2e-3);
    EXPECT_THAT(rig.state().torque, Near(2 * kZ, 2e-3));
  });
}

TEST(Drive, EveryMotorAcceleratesAtItsCapAndThenHoldsItsSpeed) {
  const Motor motor = {-3, 6};
  const Motor turner = {-3, 1};
  for (const JointDef& def : std::vector<JointDef>{
           LinearMotorDef{{}, kY, {}, motor}, PrismaticDef{{}, kY, {}, motor},
           SixAxisDef{.axis = kX, .reference = kY, .along_y = {{}, motor}},
           AngularMotorDef{kY, turner},
           WheelDef{.axis = kY, .reference = kX, .suspension = Oscillator{5}, .motor = turner},
           SixAxisDef{.axis = kY, .reference = kX, .about_x = {{}, turner}}}) {
    Rig rig(def);
    const auto velocity = [&] { return rig.body().linear_velocity + rig.body().angular_velocity; };
    rig.Run(1);
    EXPECT_THAT(velocity(), Near(-kY, 1e-3)) << def.index();
    rig.Run(3);
    EXPECT_THAT(velocity(), Near(-3 * kY, 1e-3)) << def.index();
  }
}

TEST(Drive, SpinMotorBendsAUniversalJoint) {
  Rig rig(UniversalDef{{}, kX, {}, SpinMotor{{0, 0.6F, 0.8F}, 2}});
  rig.Run(0.25);
  EXPECT_THAT(rig.body().angular_velocity, Near(Vec3{0, 0.3F, 0.4F}, 2e-3));
  rig.Run(0.75);
  EXPECT_THAT(rig.body().angular_velocity, Near(Vec3{0, 0.6F, 0.8F}, 2e-3));
}

TEST(Drive, MotorOfAnyStrengthRestsAtALimit) {
  for (const Limit& range : {Limit{-179, 179}, {-180, 30}, {0, 270}}) {
    for (const Motor& motor : {Motor{3, 50}, {-3, 50}, {3, kInfinity}, {-3, kInfinity}}) {
      Rig rig(HingeDef{{}, kZ, Limit{range.min * kDegree, range.max * kDegree}, motor});
      for (int tick = 0; tick < 300; ++tick) {
        rig.Step();
        ASSERT_LT(rig.state().angular_error, 0.5 * kDegree);
      }
      EXPECT_NEAR(rig.state().angle / kDegree, motor.velocity > 0 ? range.max : range.min, 0.5);
    }
  }
}

TEST(Drive, ServoGoesPastNinetyDegreesAndComesBackThroughZero) {
  for (const float torque : {20.0F, 1000.0F, kInfinity}) {
    Rig rig(HingeDef{{}, kZ, {}, Servo{0, torque}}, {.gravity = {}});
    for (const float target : {90.0F, 135.0F, 170.0F, -170.0F}) {
      const float from = rig.state().angle / kDegree;
      rig.Edit<HingeDef>(
          [&](HingeDef& hinge) { std::get<Servo>(hinge.drive).target = target * kDegree; });
      for (int tick = 0; tick < 180; ++tick) {
        rig.Step();
        const float angle = rig.state().angle / kDegree;
        ASSERT_NEAR(angle, Clamp(angle, Min(from, target), Max(from, target)), 0.5) << torque;
      }
      EXPECT_NEAR(rig.state().angle / kDegree, target, 0.5);
    }
  }
}

TEST(Drive, ServoSlowsALongArmInTime) {
  for (const float torque : {30.0F, 300.0F}) {
    for (const JointDef& def : {JointDef(HingeDef{{}, kZ, {}, Servo{2.9F, torque}}),
                                JointDef(RagdollDef{.axis = kZ,
                                .cone_angle = 1,
                                .servo = PoseServo{FromRotationVector(2.9F * kX), torque}})}) {
      Builder b({.gravity = {}});
      const BodyId arm = b.Add({.properties = {.shape = b.Box(0.5F, 0.05F, 0.05F), .mass = 10},
                                .position = {0.5, 0, 0}});
      const ConstraintId joint = b.Join(kWorldBody, arm, def);
      for (int tick = 0; tick < 240; ++tick) {
        b.Step();
        ASSERT_LT(b.Read(joint).angle, 2.9 + 0.5 * kDegree) << torque;
      }
      EXPECT_NEAR(b.Read(joint).angle, 2.9, 0.5 * kDegree);
    }
  }
}

BodyId AddRod(Builder& b, float tilt = 0) {
  const Quat rotation = FromRotationVector(tilt * kY);
  return b.Add({.properties = {.shape = b.Box(1, 0.03F, 0.03F), .mass = 5},
                .position = Position{} + Rotate(rotation, kX),
                .rotation = rotation});
}

// The largest value over six seconds, and the last.
std::pair<float, float> Follow(Builder& b, const std::function<float()>& value) {
  float peak = -kInfinity;
  for (int tick = 0; tick < 360; ++tick) {
    b.Step();
    peak = Max(peak, value());
  }
  return {peak, value()};
}

auto Settles(float value, float tolerance) {
  return ::testing::Pair(::testing::FloatNear(value, tolerance),
                         ::testing::FloatNear(value, tolerance));
}

TEST(Drive, ServoSlowsACrookedArmInTime) {
  Builder b(kNoGravity);
  const ConstraintId joint =
      b.Join(kWorldBody, AddRod(b, 0.17F), HingeDef{{}, kZ, {}, Servo{1.5F, 10}});
  EXPECT_THAT(Follow(b, [&] { return b.Read(joint).angle; }), Settles(1.5F, 0.5F * kDegree));
}

TEST(Drive, ServoHoldsHalfATurnUnderLoadAndReachesAllOfItsLimit) {
  Builder b({.allow_sleep = false});
  const BodyId rod = AddRod(b);
  b.Join(kWorldBody, rod, HingeDef{{}, kZ, {}, Servo{kPi, 200}});
  b.Step(600);
  EXPECT_THAT(b[rod].position, Near(Position{-1, 0, 0}, 0.01));

  Rig rig(HingeDef{{}, kZ, Limit{0, 4.7F}, Servo{4, 50}});
  EXPECT_THAT(Follow(rig, [&] { return rig.state().angle; }), Settles(4, 0.5F * kDegree));
}

TEST(Drive, LimitStopsASmallBobOnALongArm) {
  for (const float torque : {0.0F, 1000.0F}) {
    Builder b(kNoGravity);
    const BodyId bob = b.Add({.properties = {.shape = b.Cube(0.1F), .mass = 5},
                              .position = {1, 0, 0},
                              .linear_velocity = 5 * kY,
                              .angular_velocity = 5 * kZ});
    const ConstraintId joint =
        b.Join(kWorldBody, bob, HingeDef{{}, kZ, Limit{-1, 1}, Motor{3, torque}});
    EXPECT_THAT(Follow(b, [&] { return b.Read(joint).angle; }), Settles(1, 0.5F * kDegree))
        << torque;
  }
}

TEST(Drive, SliderHoldsFarOutWhicheverEndIsTheRail) {
  for (const bool rail_first : {true, false}) {
    Builder b({.allow_sleep = false});
    const BodyId cube = b.Add({.properties = {.shape = b.Cube(0.1F)}});
    const PrismaticDef def = {{0, 0.5, 0}, kX, {}, Servo{20, 200}};
    const ConstraintId joint =
        rail_first ? b.Join(kWorldBody, cube, def) : b.Join(cube, kWorldBody, def);
    EXPECT_THAT(Follow(b, [&] { return b.Read(joint).offset.x; }), Settles(20, 2e-3F));
    EXPECT_NEAR(b[cube].position.y, 0, 1e-3);
  }
}

TEST(Drive, MotorWakesABodyThatWasCreatedAsleep) {
  Builder b;
  const BodyId cube = b.Add({.properties = {.shape = b.Cube()}, .asleep = true});
  const ConstraintId joint = b.Join(kWorldBody, cube, HingeDef{{}, kZ, {}, Motor{1, kInfinity}});
  b.Step(60);
  EXPECT_NEAR(b.Read(joint).angle, 1, 0.01);
}

TEST(Drive, PoseServoTakesTheShortWayToAnyRotation) {
  Random random(6);
  for (int trial = 0; trial < 10; ++trial) {
    const Quat target = random.Rotation();
    const Quat negated = {-target.x, -target.y, -target.z, -target.w};
    Rig rig(AngularServoDef{{trial % 2 == 0 ? target : negated, 10}});
    rig.Run(0.1);
    EXPECT_THAT(rig.body().angular_velocity, Near(Normalized(ToRotationVector(target)), 0.01));
    rig.Run(3);
    EXPECT_THAT(ToRotationVector(rig.body().rotation * Conjugate(target)), Near(Vec3{}, 2e-3));
  }
}

TEST(Drive, RagdollReachesForItsPoseAsFarAsItsConeAllows) {
  const auto swing = [](float target) {
    Rig rig(RagdollDef{
        .axis = kX, .cone_angle = 0.8F, .servo = PoseServo{FromRotationVector(target * kZ), 30}});
    rig.Run(2);
    return rig.state().swing_z;
  };
  EXPECT_NEAR(swing(0.5F), 0.5, 2e-3);
  EXPECT_NEAR(swing(1.5F), 0.8, 4e-3);
}

TEST(Drive, LinearServosTargetsAreInTheParentsFrame) {
  Builder b(kNoGravity);
  const BodyId parent = b.Add({.properties = {.motion = Motion::kKinematic}});
  const BodyId child = b.Add({.properties = {.shape = b.Cube(), .mass = 6}});
  const ConstraintId joint =
      b.Join(parent, child, LinearServoDef{.target = {1, 2, 0}, .max_force = 200});
  Must(b.world.Teleport(parent, {}, FromRotationVector(kPi / 2 * kZ)));
  b.Step(120);
  EXPECT_THAT(b[child].position, Near(Position{-2, 1, 0}, 1e-3));
  EXPECT_THAT(b.Read(joint).offset, Near(Vec3{1, 2, 0}, 1e-3));
}

TEST(Drive, ServoLiftsALoadOnlyIfItsCapAllows) {
  for (const JointDef& strong : {JointDef(LinearAxisServoDef{{}, kY, {}, {1.5F, 100}}),
                                 JointDef(PrismaticDef{{}, kY, {}, Servo{1.5F, 100}})}) {
    Rig rig(strong, {});
    rig.Run(4);
    EXPECT_NEAR(rig.state().offset.x, 1.5, 1e-3);
  }
  Rig weak(LinearAxisServoDef{{}, kY, {}, {1.5F, 30}}, {});
  weak.Run(1);
  EXPECT_NEAR(weak.body().linear_velocity.y, 30.0 / 6 - kGravity, 1e-3);
}

TEST(Drive, WheelSteersAboutItsStrutAndSpinsAboutItsOwnAxle) {
  Rig rig(WheelDef{{}, kX, kY, Oscillator{5}, {}, Servo{0.5F, 1000}, Motor{40, 100}});
  rig.Run(2);
  EXPECT_NEAR(rig.state().swing_y, 0.5, 2e-3);
  EXPECT_THAT(rig.body().angular_velocity,
              Near(40 * Vec3{std::cos(0.5F), 0, -std::sin(0.5F)}, 0.1));
}

TEST(Drive, FrictionAndBrakesSlowAtTheirTorque) {
  for (const JointDef& def :
       {JointDef(HingeDef{.axis = kX, .friction = 2}),
        JointDef(WheelDef{.axis = kX, .reference = kY, .suspension = Oscillator{5}, .brake = 2})}) {
    Rig rig(def);
    rig.Throw({}, 3 * kX);
    rig.Run(1);
    EXPECT_NEAR(rig.body().angular_velocity.x, 1, 1e-3);
    rig.Run(1);
    EXPECT_NEAR(rig.state().angle, 3.0 * 3 / (2 * 2), 0.01);
  }
}

TEST(Drive, SlowMotorRunsWheneverItIsStarted) {
  for (const float before : {1.0F, 0.0F}) {
    for (int wait = 25; wait < 40; ++wait) {
      Rig rig(HingeDef{{}, kZ, Limit{-1, 0}, Motor{before, 10}}, {.gravity = {}});
      rig.Step(wait);
      rig.Edit<HingeDef>([](HingeDef& hinge) { hinge.drive = Motor{-0.02F, 10}; });
      rig.Run(5);
      EXPECT_NEAR(rig.state().angle, -0.1, 0.003);
    }
  }
}

TEST(Drive, NewTargetWakesAndTheSameOneDoesNot) {
  Rig rig(TwistServoDef{kZ, {0.5F, 100}}, {.gravity = {}});
  for (int tick = 0; tick < 120; ++tick) {
    rig.Edit<TwistServoDef>([](TwistServoDef& def) { def.servo.target = 0.5F; });
    rig.Step();
  }
  EXPECT_EQ(rig.body().activity, Activity::kAsleep);
  rig.Edit<TwistServoDef>([](TwistServoDef& def) { def.servo.target = 0.6F; });
  rig.Run(1);
  EXPECT_NEAR(rig.state().angle, 0.6, 1e-3);
}

TEST(Drive, TwoSwingServosReachATargetNearHalfATurn) {
  for (const float torque : {20.0F, 1000.0F}) {
    for (const auto& [y, z] : {std::pair{1.0F, 1.0F}, {2.1F, 2.1F}, {-2.9F, 0.8F}, {0.3F, 3.05F}}) {
      const AxisDef locked = {Limit{}};
      Rig rig(SixAxisDef{
          {}, kX, kY, locked, locked, locked, {}, {{}, Servo{y, torque}}, {{}, Servo{z, torque}}});
      rig.Run(4);
      EXPECT_NEAR(rig.state().swing_y, y, 1e-3) << torque;
      EXPECT_NEAR(rig.state().swing_z, z, 1e-3) << torque;
    }
  }
}

}  // namespace
}  // namespace taut::testing
