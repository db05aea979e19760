// Gears, racks, pulleys, paths, winches, moving targets and the friction of joints.
#include <cmath>
#include <vector>

#include "gmock/gmock.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

constexpr Vec3 kZ = {0, 0, 1};

BodyId AddRotor(Builder& b, const Position& at, float moment, BodyId frame = 0,
                ConstraintId* hinge = nullptr) {
  const BodyId rotor = b.Add(
      {.properties = {.mass = 10, .inertia = Symmetric3{moment, moment, moment}}, .position = at});
  const ConstraintId id = b.Join(frame, rotor, HingeDef{at, kZ});
  if (hinge != nullptr) *hinge = id;
  return rotor;
}

BodyId AddWeight(Builder& b, float mass, const Position& at) {
  return b.Add({.properties = {.shape = b.Sphere(0.1F), .mass = mass}, .position = at});
}

void SetTorque(Builder& b, BodyId id, float torque) {
  b.Update(id, [&](BodyProperties& p) { p.constant_torque = torque * kZ; });
}

TEST(Machine, GearsKeepTheirRatioAndShareTheirInertia) {
  for (const float ratio : {0.25F, 3.0F, -2.0F, 50.0F}) {
    Builder b;
    const BodyId first = AddRotor(b, {}, 1), second = AddRotor(b, {1, 0, 0}, 8);
    const ConstraintId gear = b.Join(first, second, GearDef{.axis = kZ, .ratio = ratio});
    SetTorque(b, first, 20);
    b.Step(600);
    const float spin = 10 * 20 / (1 + 8 / (ratio * ratio));
    EXPECT_NEAR(b[first].angular_velocity.z, spin, 2e-3F * spin) << ratio;
    EXPECT_NEAR(b[second].angular_velocity.z, -spin / ratio, 2e-3F * std::fabs(spin / ratio));
    EXPECT_NEAR(b.Read(gear).torque.z, -8 * spin / ratio / 10,
                0.02F * std::fabs(8 * spin / ratio / 10));
    EXPECT_LT(b.Read(gear).angular_error, 2e-3F);
  }
}

TEST(Machine, AGearTrainHoldsATorqueWithoutCreeping) {
  Builder b({.allow_sleep = false});
  ConstraintId brake = 0;
  const BodyId first = AddRotor(b, {}, 0.1F, 0, &brake);
  b.Change(brake, [](ConstraintDef& def) { std::get<HingeDef>(def.joint).limit = Limit{}; });
  BodyId last = first;
  for (int i = 1; i <= 3; ++i) {
    const BodyId next = AddRotor(b, {1.0 * i, 0, 0}, static_cast<float>(i * i));
    b.Join(std::exchange(last, next), next, GearDef{.axis = kZ, .ratio = 4});
  }
  SetTorque(b, last, 640);
  b.Step(120);
  const float angle = ToRotationVector(b[last].rotation).z;
  b.Step(600);
  EXPECT_NEAR(b.Read(brake).torque.z, 10, 0.1F);
  EXPECT_NEAR(ToRotationVector(b[last].rotation).z, angle, 1e-3F);
  EXPECT_LT(std::fabs(angle), 0.02F);
}

// Round a fixed sun of twice its size, it turns three times as fast as its carrier.
TEST(Machine, APlanetRollsRoundItsSun) {
  Builder b({.gravity = {}});
  ConstraintId drive = 0;
  const BodyId carrier = AddRotor(b, {}, 5, 0, &drive);
  b.Change(drive, [](ConstraintDef& def) { std::get<HingeDef>(def.joint).drive = Motor{2, 1000}; });
  const BodyId planet = AddRotor(b, {0.6, 0, 0}, 0.2F, carrier);
  b.Join(0, planet, GearDef{kZ, {}, 0.5F, true, Position{}, Position{0.6, 0, 0}});
  b.Step(300);
  EXPECT_NEAR(b[carrier].angular_velocity.z, 2, 5e-3F);
  EXPECT_NEAR(b[planet].angular_velocity.z, 6, 0.02F);
}

TEST(Machine, ARackFallsAgainstItsPinion) {
  Builder b;
  const BodyId pinion = AddRotor(b, {}, 2);
  const BodyId rack = AddWeight(b, 10, {0.5, 0, 0});
  b.Join(0, rack, PrismaticDef{{0.5, 0, 0}, {0, 1, 0}});
  b.Join(pinion, rack, RackAndPinionDef{{}, kZ, {0, 1, 0}, 0.5F});
  b.Step(60);
  const float speed = kGravity * 10 / (10 + 2 / 0.25F);
  EXPECT_NEAR(b[rack].linear_velocity.y, -speed, 0.01F);
  EXPECT_NEAR(b[pinion].angular_velocity.z, -speed / 0.5F, 0.02F);
}

TEST(Machine, APulleyIsAtwoodsMachineAndItsRopeGoesSlack) {
  for (const float ratio : {1.0F, 4.0F}) {
    for (const float mass : {3.0F, 500.0F}) {
      Builder b;
      const BodyId left = AddWeight(b, 1, {-1, 0, 0}), right = AddWeight(b, mass, {1, 0, 0});
      const ConstraintId rope =
          b.Join(left, right, PulleyDef{{-1, 0, 0}, {1, 0, 0}, {-1, 30, 0}, {1, 30, 0}, ratio});
      b.Step(60);
      const float fall = kGravity * (mass - ratio) / (mass + ratio * ratio);
      EXPECT_NEAR(b[right].linear_velocity.y, -fall, 0.01F);
      EXPECT_NEAR(b[left].linear_velocity.y, ratio * fall, 0.04F);
      EXPECT_NEAR(b.Read(rope).force.y, mass * (kGravity - fall), 0.01F * mass * (kGravity - fall));
      EXPECT_LT(b.Read(rope).linear_error, 2e-3F);
      Must(b.world.SetVelocity(left, {0, 5, 0}, {}));
      Must(b.world.SetVelocity(right, {0, 5, 0}, {}));
      b.Step(12);
      EXPECT_NEAR(b[left].linear_velocity.y, 5 - kGravity / 5, 0.05F);
    }
  }
}

TEST(Machine, APulleyHoldsAHeavyLoadOnALightHook) {
  Builder b;
  const BodyId hook = AddWeight(b, 1, {1, 0, 0}), load = AddWeight(b, 1000, {1, -0.5, 0});
  b.Join(hook, load, BallSocketDef{{1, -0.2, 0}});
  const BodyId counterweight = AddWeight(b, 1001, {-1, 0, 0});
  const ConstraintId rope =
      b.Join(counterweight, hook, PulleyDef{{-1, 0, 0}, {1, 0, 0}, {-1, 5, 0}, {1, 5, 0}});
  for (int tick = 0; tick < 120; ++tick) {
    b.Step();
    ASSERT_LT(b.Read(rope).linear_error, 0.01F) << tick;
  }
  EXPECT_NEAR(b[load].position.y + b[counterweight].position.y, -0.5, 0.02);
}

std::vector<Position> Ring(double radius) {
  std::vector<Position> points;
  points.reserve(24);
  for (int i = 0; i < 24; ++i)
    points.push_back({radius * std::sin(i * kPi / 12), -radius * std::cos(i * kPi / 12), 0});
  return points;
}

TEST(Machine, ACartLoopsTheLoopAndKeepsItsEnergy) {
  for (const bool turns : {false, true}) {
    Builder b;
    const BodyId cart = b.Add({.properties = {.shape = b.Box(0.5F, 0.2F, 0.3F)},
                               .position = {0, -5, 0},
                               .linear_velocity = {16, 0, 0},
                               .angular_velocity = {0, 0, turns ? 3.2F : 0}});
    b.Join(0, cart, PathDef{{0, -5, 0}, Ring(5), true, turns, turns ? Vec3{1, 0, 0} : Vec3{}});
    const float energy = b.Energy(), kinetic = 240.0F * 16 * 16 / 2;
    for (int tick = 0; tick < 600; ++tick) {
      b.Step();
      ASSERT_NEAR(Length(b[cart].position - Position{}), 5, 0.01F) << tick;
      if (!turns) continue;
      ASSERT_GT(Dot(Rotate(b[cart].rotation, {0, 1, 0}), Position{} - b[cart].position), 4.98F);
    }
    EXPECT_NEAR(b.Energy(), energy, 0.02F * kinetic) << turns;
  }
}

TEST(Machine, AMotorDrivesAlongAPathOnAMovingBodyToItsEnd) {
  Builder b;
  const BodyId ship =
      b.Add({.properties = {.motion = Motion::kKinematic}, .linear_velocity = {0, 0, 2}});
  const BodyId trolley =
      b.Add({.properties = {.shape = b.Cube(0.1F)}, .linear_velocity = {0, 0, 2}});
  b.Join(ship, trolley, PathDef{.points = {{}, {2, 1, 0}, {3, 3, 0}}, .motor = {1, 1000}});
  b.Step(120);
  EXPECT_NEAR(Length(b[trolley].linear_velocity - Vec3{0, 0, 2}), 1, 0.01F);
  b.Step(240);
  EXPECT_THAT(b[trolley].position - b[ship].position, Near(Vec3{3, 3, 0}, 0.01F));
}

TEST(Machine, AWinchGivesItsLoadRealVelocityAndNeverPushes) {
  Builder b;
  const BodyId load = AddWeight(b, 100, {0, -20, 0});
  const ConstraintId winch =
      b.Join(0, load, DistanceLimitDef{{}, Position{0, -20, 0}, {}, Motor{-6, 2 * 100 * kGravity}});
  b.Step(30);
  EXPECT_NEAR(b[load].linear_velocity.y, kGravity / 2, 0.02F);
  b.Step(30);
  EXPECT_NEAR(b[load].linear_velocity.y, 6, 1e-3F);
  b.Change(winch,
           [](ConstraintDef& def) { std::get<DistanceLimitDef>(def.joint).motor.velocity = 2; });
  b.Step(30);
  EXPECT_NEAR(b[load].linear_velocity.y, 6 - kGravity / 2, 0.02F);
  b.Step(60);
  EXPECT_NEAR(b[load].linear_velocity.y, -2, 1e-3F);
}

TEST(Machine, AServoWithATargetVelocityDoesNotLag) {
  Builder b({.gravity = {}});
  ConstraintId hinge = 0;
  const BodyId rotor = AddRotor(b, {}, 1, 0, &hinge);
  b.Change(hinge, [](ConstraintDef& def) {
    std::get<HingeDef>(def.joint).drive = Servo{0, 1e4F, Oscillator{2}};
  });
  for (int tick = 0; tick < 120; ++tick) {
    const float target = (static_cast<float>(tick) + 0.5F) / 60, velocity = 1;
    Must(b.world.SetServoTargets({&hinge, 1}, {&target, 1}, {&velocity, 1}));
    b.Step();
  }
  EXPECT_NEAR(b.Read(hinge).angle, 2, 5e-3F);
  EXPECT_NEAR(b[rotor].angular_velocity.z, 1, 0.01F);
}

TEST(Machine, PackedTargetsHoldAWholeLimbOutAgainstGravity) {
  Builder b;
  std::vector<ConstraintId> joints;
  BodyId last = 0;
  for (int i = 0; i < 4; ++i) {
    const BodyId next =
        b.Add({.properties = {.shape = b.Box(0.2F, 0.05F, 0.05F), .mass = i == 3 ? 20 : 2},
               .position = {0.2 + 0.4 * i, 0, 0}});
    joints.push_back(b.Join(std::exchange(last, next), next,
                            RagdollDef{.anchor = {0.4 * i, 0, 0},
                                       .axis = {1, 0, 0},
                                       .cone_angle = 2,
                                       .servo = PoseServo{{}, 2000}}));
  }
  const Quat raised = FromRotationVector({0, 0, 0.5F});
  const std::vector<float> targets = {raised.x, raised.y, raised.z, raised.w, 0, 0, 0, 1,
                                      0,        0,        0,        1,        0, 0, 0, 1};
  const uint64_t hash = b.world.hash();
  EXPECT_THAT(
      std::string(b.world.SetServoTargets(joints, std::span(targets).first(15), {}).message()),
      ::testing::HasSubstr("needs 16 numbers"));
  EXPECT_EQ(b.world.hash(), hash);
  Must(b.world.SetServoTargets(joints, targets, {}));
  b.Step(240);
  EXPECT_THAT(b[last].position - Position{}, Near(Rotate(raised, {1.4F, 0, 0}), 0.03F));
}

TEST(Machine, FrictionSlowsASlideAndABallJoint) {
  Builder b({.gravity = {}});
  const BodyId slider =
      b.Add({.properties = {.shape = b.Cube(), .mass = 10}, .linear_velocity = {3, 0, 0}});
  b.Join(0, slider, PrismaticDef{.axis = {1, 0, 0}, .friction = 20});
  const BodyId ball = b.Add({.properties = {.mass = 1, .inertia = Symmetric3{2, 2, 2}},
                             .position = {0, 5, 0},
                             .angular_velocity = {1.6F, 1.2F, 0}});
  b.Join(0, ball,
         RagdollDef{.anchor = {0, 5, 0}, .axis = {1, 0, 0}, .cone_angle = 3, .friction = 3});
  b.Step(60);
  EXPECT_NEAR(b[slider].linear_velocity.x, 1, 5e-3F);
  EXPECT_THAT(b[ball].angular_velocity, Near(Vec3{0.4F, 0.3F, 0}, 5e-3F));
  b.Step(90);
  EXPECT_EQ(b.world.stats().awake_bodies, 0);
}

}  // namespace
}  // namespace taut::testing
