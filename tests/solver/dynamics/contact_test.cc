// Resting, sliding, rolling and bouncing, against closed forms.
#include <cmath>
#include <numbers>
#include <utility>

#include "gtest/gtest.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

constexpr float kFriction = 0.6F;

WorldSettings OnSlope(float angle) {
  return {.gravity = kGravity * Vec3{std::sin(angle), -std::cos(angle), 0}, .allow_sleep = false};
}

float FastestSpeed(const Builder& b) {
  float fastest = 0;
  for (const BodyState& body : b.world.BodyStates())
    fastest = Max(fastest, Length(body.linear_velocity));
  return fastest;
}

TEST(Contact, BoxHoldsBelowTheFrictionAngle) {
  Builder b(OnSlope(std::atan(kFriction) - 0.02F));
  b.Floor();
  const BodyId box = b.Dynamic(b.Box(0.5F, 0.2F, 0.5F), {0, 0.2, 0});
  b.Step(30);
  const Position settled = b[box].position;
  b.Step(600);
  EXPECT_THAT(b[box].position, Near(settled, 1e-4));
  EXPECT_LT(settled.x, 5e-3);
}

TEST(Contact, BoxSlidesAboveItAtCoulombsRate) {
  const float angle = 0.7F;
  Builder b(OnSlope(angle));
  b.Floor();
  const BodyId box = b.Dynamic(b.Box(0.5F, 0.2F, 0.5F), {0, 0.2, 0});
  b.Step(120);
  const float expected = 2 * kGravity * (std::sin(angle) - kFriction * std::cos(angle));
  EXPECT_NEAR(b[box].linear_velocity.x, expected, 0.01 * expected);
}

TEST(Contact, PlankStopsInAStraightLineAtAnyHeading) {
  for (const float heading : {0.0F, 0.5F, 0.8F, 2.0F}) {
    Builder b;
    b.Floor();
    const Vec3 direction = {std::cos(heading), 0, std::sin(heading)};
    const BodyId plank = b.Dynamic(b.Box(1, 0.15F, 0.25F), {0, 0.15, 0}, 6 * direction);
    b.Step(120);
    const float distance = 6 * 6 / (2 * kFriction * kGravity);
    EXPECT_THAT(b[plank].position,
                Near(Position{0, 0.15, 0} + distance * direction, 0.01 * distance));
  }
}

TEST(Contact, FrictionIsTheGeometricMean) {
  Builder b;
  b.Update(b.Floor(), [](BodyProperties& floor) { floor.friction = 0.1F; });
  const BodyId box = b.Add({.properties = {.shape = b.Cube(), .friction = 0.4F},
                            .position = {0, 0.5, 0},
                            .linear_velocity = {5, 0, 0}});
  b.Step(60);
  EXPECT_NEAR(b[box].linear_velocity.x, 5 - 0.2 * kGravity, 0.02);
}

TEST(Contact, SlidingBallEndsUpRollingAtFiveSevenths) {
  Builder b;
  b.Floor();
  const BodyId ball = b.Dynamic(b.Sphere(0.1F), {0, 0.1, 0}, {7, 0, 0});
  b.Step(300);
  EXPECT_THAT(b[ball].linear_velocity, Near(Vec3{5, 0, 0}, 0.01));
  EXPECT_THAT(b[ball].angular_velocity, Near(Vec3{0, 0, -50}, 0.2));
}

TEST(Contact, SpinningCubeIsBrakedByItsCorners) {
  Builder b;
  b.Floor();
  const BodyId cube = b.Add(
      {.properties = {.shape = b.Cube()}, .position = {0, 0.5, 0}, .angular_velocity = {0, 10, 0}});
  b.Step(12);
  // The torque is mu m g times half the diagonal, and I = m / 6.
  const float braking = 6 * kFriction * kGravity * std::numbers::sqrt2_v<float> / 2;
  EXPECT_NEAR(b[cube].angular_velocity.y, 10 - 0.2F * braking, 0.15);
}

std::vector<double> Peaks(float restitution, size_t count, double tick_rate) {
  Builder b({.tick_rate = tick_rate});
  b.Floor();
  const BodyId ball = b.Add({.properties = {.shape = b.Sphere(0.5F), .restitution = restitution},
                             .position = {0, 3.5, 0}});
  std::vector<double> peaks;
  for (int tick = 0; tick < 30 * tick_rate && peaks.size() < count; ++tick) {
    const BodyState before = b[ball];
    b.Step();
    if (before.linear_velocity.y > 0 && b[ball].linear_velocity.y <= 0) {
      peaks.push_back(before.position.y - 0.5);
    }
  }
  return peaks;
}

TEST(Contact, BounceKeepsTheSquareOfTheRestitution) {
  for (const double rate : {30, 60, 120}) {
    EXPECT_THAT(
        Peaks(1, 10, rate),
        ::testing::AllOf(::testing::SizeIs(10), ::testing::Each(::testing::DoubleNear(3, 0.03))));
    EXPECT_THAT(Peaks(0.5F, 1, rate), ::testing::ElementsAre(::testing::DoubleNear(0.75, 0.02)));
  }
}

TEST(Contact, BoxThatLandsFlatLeavesFlat) {
  Builder b;
  b.Floor();
  const BodyId box =
      b.Add({.properties = {.shape = b.Cube(), .restitution = 0.8F}, .position = {0, 2.5, 0}});
  b.Step(45);
  EXPECT_GT(b[box].linear_velocity.y, 3);
  EXPECT_THAT(b[box].angular_velocity, Near(Vec3{}, 0.05));
}

TEST(Contact, CradleHandsOnItsSpeedToASleepingTwin) {
  for (int offset = 0; offset < 8; ++offset) {
    Builder b({.gravity = {}});
    const BodyProperties ball = {.shape = b.Sphere(0.5F), .restitution = 1};
    const BodyId striker = b.Add({.properties = ball,
                                  .position = {-2 - 0.009 * offset, 0, 0},
                                  .linear_velocity = {4, 0, 0}});
    const BodyId twin = b.Add({.properties = ball, .asleep = true});
    b.Step(30);
    EXPECT_THAT(b[striker].linear_velocity, Near(Vec3{}, 0.04));
    EXPECT_THAT(b[twin].linear_velocity, Near(Vec3{4, 0, 0}, 0.04));
  }
}

TEST(Contact, PlasticCollisionKeepsMomentum) {
  Builder b({.gravity = {}});
  const ShapeId cube = b.Cube();
  const BodyId light = b.Add({.properties = {.shape = cube, .mass = 1},
                              .position = {-2, 0, 0},
                              .linear_velocity = {8, 0, 0}});
  const BodyId heavy = b.Add({.properties = {.shape = cube, .mass = 3}});
  b.Step(30);
  EXPECT_THAT(b[light].linear_velocity + 3 * b[heavy].linear_velocity, Near(Vec3{8, 0, 0}, 1e-3));
  EXPECT_NEAR(b[heavy].linear_velocity.x, 2, 0.02);
}

TEST(Contact, OverlappingSpawnsPartAtTheCappedSpeedAndThenStop) {
  Builder b({.gravity = {}, .max_push_speed = 1});
  const ShapeId ball = b.Sphere(1);
  const BodyId left = b.Dynamic(ball, {});
  const BodyId right = b.Dynamic(ball, {0.5, 0, 0});
  const auto distance = [&] { return Length(b[right].position - b[left].position); };
  b.Step(60);
  EXPECT_THAT(distance(), ::testing::AllOf(::testing::Gt(1.3), ::testing::Le(1.5001)));
  b.Step(120);
  EXPECT_NEAR(distance(), 2, 2e-3);
  EXPECT_LT(FastestSpeed(b), 1e-3);
}

TEST(Contact, NothingCatchesOnTheSeamsOfAFlatMesh) {
  for (const float degrees : {0.0F, 30.0F, 45.0F}) {
    Builder b;
    b.Static(b.Add(Terrain(80, 0.5F, [](float, float) { return 0; })), {});
    const Vec3 velocity = 6 * Vec3{std::cos(degrees * kPi / 180), 0, std::sin(degrees * kPi / 180)};
    std::vector<BodyId> sliders;
    for (const ShapeId shape : {b.Sphere(0.3F), b.Cube(0.3F), b.Capsule(0.3F, 0.4F)}) {
      sliders.push_back(b.Add({.properties = {.shape = shape, .friction = 0},
                               .position = {-10, 0.3, 3.0 * sliders.size() - 10},
                               .rotation = FromRotationVector({0, 0, kPi / 2}),
                               .linear_velocity = velocity}));
    }
    for (int tick = 0; tick < 180; ++tick) {
      b.Step();
      for (const BodyId slider : sliders)
        ASSERT_THAT(b[slider].linear_velocity, Near(velocity, 0.02));
    }
  }
}

TEST(Contact, BallCrossesAndLandsOnFlushTilesAsOnOneFloor) {
  for (const float speed : {6.0F, 15.0F, 30.0F}) {
    for (const double height : {0.2, 0.3, 0.7}) {
      Builder b;
      const ShapeId tile = b.Cube();
      for (int x = 0; x < 64; ++x) b.Static(tile, {1.0 * x, -0.5, 0});
      const BodyId ball = b.Dynamic(b.Sphere(0.2F), {0, height, 0}, {speed, 0, 0});
      for (int tick = 0; tick < 120; ++tick) {
        b.Step();
        ASSERT_LT(b[ball].linear_velocity.y, 0.02) << speed << " m/s from " << height;
      }
      EXPECT_GT(b[ball].linear_velocity.x, 0.71 * speed);
    }
  }
}

TEST(Contact, TumblingStickNeverGainsEnergy) {
  Random random(8);
  for (int trial = 0; trial < 60; ++trial) {
    Builder b({.tick_rate = trial % 2 == 0 ? 60.0 : 30.0});
    b.Floor();
    const ShapeId shape = trial % 3 == 0 ? b.Capsule(0.01F, 1) : b.Box(1, 0.01F, 0.01F);
    const BodyId stick = b.Add({.properties = {.shape = shape},
                                .position = {0, 2, 0},
                                .rotation = random.Rotation(),
                                .angular_velocity = random.Within(5)});
    const float start = b.Energy();
    for (int tick = 0; tick < 180; ++tick) {
      b.Step();
      ASSERT_LT(b.Energy(), 1.05 * start) << trial;
      ASSERT_GT(b[stick].position.y, 0) << trial;
    }
  }
}

TEST(Contact, GroundWinsOverAJointThatPullsThroughIt) {
  Builder b;
  b.Floor();
  const BodyId hook = b.Add({.properties = {.motion = Motion::kKinematic},
                             .position = {0, 0.5, 0},
                             .linear_velocity = {0, -1, 0}});
  const BodyId box = b.Dynamic(b.Cube(), {0, 0.5, 0});
  b.Join(hook, box, BallSocketDef{{0, 0.5, 0}});
  b.Step(120);
  EXPECT_NEAR(b[box].position.y, 0.5, 0.01);
}

TEST(Contact, TurntableCarriesABoxRound) {
  Builder b;
  b.Add({.properties = {.shape = b.Box(3, 0.5F, 3), .motion = Motion::kKinematic},
         .position = {0, -0.5, 0},
         .angular_velocity = {0, 0.5F, 0}});
  const BodyId box = b.Add({.properties = {.shape = b.Cube(0.25F)},
                            .position = {2, 0.25, 0},
                            .linear_velocity = {0, 0, -1},
                            .angular_velocity = {0, 0.5F, 0}});
  b.Step(240);
  EXPECT_THAT(b[box].position, Near(Position{2 * std::cos(2), 0.25, -2 * std::sin(2)}, 0.02));
}

// With sleep off, so that a sway that grows has time to show.
TEST(Contact, StacksComeToRest) {
  Builder b({.allow_sleep = false});
  b.Floor();
  const ShapeId cube = b.Cube();
  AddWall(b, cube, 1, 6, {0, 0, 10});
  AddWall(b, cube, 1, 16, {0, 0, 20});
  AddWall(b, b.Cube(0.1F), 0.2F, 8, {0, 0, 30});
  AddPyramid(b, 7);
  for (int level = 0; level < 10; ++level) b.Dynamic(cube, {0.01 * (level % 3), level + 0.5, -10});
  const std::vector<BodyState> start = b.world.BodyStates();
  b.Step(1200);
  EXPECT_LT(FastestSpeed(b), 2e-3);
  for (const BodyState& body : start) EXPECT_THAT(b[body.id].position, Near(body.position, 0.02));
}

TEST(Contact, TallUnevenTowersStand) {
  for (const auto& [levels, most_drift] : {std::pair{15, 0.025}, {20, 0.045}, {24, 0.08}}) {
    for (uint32_t seed = 0; seed < 4; ++seed) {
      Builder b({.allow_sleep = false});
      b.Floor();
      Random random(seed);
      BodyId top = 0;
      for (int level = 0; level < levels; ++level) {
        top = b.Dynamic(b.Cube(),
                        Position{0, level + 0.5, 0} + Scale(random.Within(0.02F), {1, 0, 1}));
      }
      const Position start = b[top].position;
      float drift = 0;
      for (int tick = 0; tick < 600; ++tick) {
        b.Step();
        drift = Max(drift, Length(b[top].position - start));
      }
      EXPECT_LT(drift, most_drift) << levels << " levels, seed " << seed;
    }
  }
}

TEST(Contact, SlabsAndAHighWallStopRocking) {
  Builder b({.allow_sleep = false});
  b.Floor();
  AddWall(b, b.Cube(), 1, 24, {0, 0, 10});
  const ShapeId slab = b.Box(0.5F, 0.1F, 0.3F);
  for (int level = 0; level < 12; ++level) b.Dynamic(slab, {0.01 * (level % 3), 0.2 * level + 0.1});
  b.Step(1100);
  for (int tick = 0; tick < 100; ++tick) {
    b.Step();
    ASSERT_LT(FastestSpeed(b), 1e-3);
  }
}

// With eight contacts to a body, this is the first to heave if a push comes too late.
TEST(Contact, LargePyramidSettles) {
  Builder b({.allow_sleep = false});
  b.Floor();
  AddPyramid(b, 20);
  b.Step(300);
  EXPECT_LT(FastestSpeed(b), 0.02);
}

TEST(Contact, PlatformBearsMoreBodiesThanThereAreColors) {
  Builder b;
  b.Floor();
  b.Dynamic(b.Box(8, 0.25F, 8), {0, 0.25, 0});
  const ShapeId cube = b.Cube(0.25F);
  std::vector<BodyId> load;
  for (int x = -5; x < 5; ++x) {
    for (int z = -5; z < 5; ++z) load.push_back(b.Dynamic(cube, {x + 0.5, 0.8, z + 0.5}));
  }
  b.Step(120);
  for (const BodyId id : load) EXPECT_NEAR(b[id].position.y, 0.75, 2e-3);
}

TEST(Contact, MultiplierLetsLightBoxesBearAHeavyOne) {
  const auto sag = [](int multiplier) {
    Builder b({.tolerance = 0});
    b.Floor();
    const GroupId group = Must(b.world.CreateGroup({.multiplier = multiplier}));
    BodyId top = 0;
    for (int level = 0; level < 4; ++level) {
      top = b.Add(
          {.properties = {.shape = b.Cube(), .mass = level == 3 ? 50.0F : 1.0F, .group = group},
           .position = {0, level + 0.5, 0}});
    }
    b.Step(180);
    return Length(b[top].position - Position{0, 3.5, 0});
  };
  EXPECT_LT(sag(16), sag(1) / 8);
  EXPECT_LT(sag(16), 5e-3);
}

TEST(Contact, FarFromTheOriginIsTheSameAsAtIt) {
  const auto run = [](double distance) {
    Builder b;
    const Position origin = {distance, distance, -distance};
    b.Static(b.Box(20, 1, 20), origin - Vec3{0, 1, 0});
    const ShapeId cube = b.Cube();
    for (int level = 0; level < 5; ++level) b.Dynamic(cube, origin + Vec3{0, level + 0.5F, 0});
    b.Dynamic(cube, origin + Vec3{3, 0.5F, 0}, {5, 0, 2});
    AddChain(b, 3, origin + Vec3{-8, 5, 0});
    b.Step(180);
    std::vector<Vec3> offsets;
    for (const BodyState& body : b.world.BodyStates()) offsets.push_back(body.position - origin);
    return offsets;
  };
  const std::vector<Vec3> home = run(0);
  for (const double distance : {5e3, 5e5}) {
    const std::vector<Vec3> away = run(distance);
    for (size_t i = 0; i < home.size(); ++i) EXPECT_THAT(away[i], Near(home[i], 1e-3));
  }
}

}  // namespace
}  // namespace taut::testing
