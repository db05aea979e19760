// A character alone in a level that stands still.
#include <cmath>

#include "tests/solver/characters/course.h"

namespace taut::testing {
namespace {

TEST(Walking, ReachesItsSpeedAndStopsAtItsAcceleration) {
  for (const double rate : {30, 60, 120}) {
    Course c({.tick_rate = rate});
    c.Floor();
    const BodyId player = c.Standing({}, {.acceleration = 10});
    EXPECT_EQ(c.Walk(player, {3, 7, 4}, 2), 0);
    EXPECT_THAT(c[player].linear_velocity, Near(Vec3{3, 0, 4}, 1e-4));
    c.Walk(player, {}, 1);
    // What starting loses, stopping gives back.
    EXPECT_THAT(c.Feet(player), Near(Position{6, 0, 8}, 1e-3));
    c.Walk(player, {}, 1);
    EXPECT_EQ(c[player].activity, Activity::kAsleep);
  }
}

TEST(Walking, CrossesAMeshAndFlushBoxesWithoutCatching) {
  for (const bool mesh : {true, false}) {
    Course c;
    if (mesh) c.Static(c.Add(Terrain(60, 0.5F, [](float, float) { return 0.0F; })), {});
    for (float x = -1; !mesh && x < 14; ++x) c.Block({x, -1, -1}, {x + 1, 0, 9});
    const BodyId player = c.Standing({}, kNimble);
    EXPECT_EQ(c.Walk(player, {6, 0, 3}, 2), 0);
    EXPECT_THAT(c.Feet(player), Near(Position{12, 0, 6}, 2e-3));
  }
}

TEST(Walking, StandsStillOnAWalkableSlopeAndKeepsItsLevelSpeed) {
  for (const float angle : {0.2F, 0.5F, 0.8F}) {
    Course c({.allow_sleep = false});
    c.Slope(angle);
    const BodyId player = c.Standing({0, 0.2, 0}, kNimble);
    const Position start = c.Feet(player);
    EXPECT_EQ(c.Walk(player, {}, 10), 0);
    EXPECT_THAT(c.Feet(player), Near(start, 1e-3));
    EXPECT_THAT(c.Of(player).ground_normal, Near(Vec3{-std::sin(angle), std::cos(angle), 0}, 1e-4));
    EXPECT_EQ(c.Walk(player, {4, 0, 1}, 2), 0);
    EXPECT_THAT(c.Feet(player), Near(start + Vec3{8, 8 * std::tan(angle), 2}, 5e-3));
    EXPECT_EQ(c.Walk(player, {-8, 0, -2}, 1), 0);
    EXPECT_THAT(c.Feet(player), Near(start, 5e-3));
  }
}

TEST(Walking, SlidesDownASteepSlopeWhateverItWants) {
  Course c;
  c.Slope(0.9F);
  const BodyId player = c.Player({0, 0.2, 0}, {.air_acceleration = 100});
  c.Step(10);
  const float before = c[player].linear_velocity.y;
  c.Walk(player, {5, 0, 0}, 1);
  EXPECT_EQ(c.Of(player).footing, Footing::kSliding);
  EXPECT_NEAR(before - c[player].linear_velocity.y, kGravity * std::pow(std::sin(0.9), 2), 0.05);
}

TEST(Walking, FollowsTheFootOfASteepSlopeAndGainsNoHeight) {
  for (const bool mesh : {true, false}) {
    Course c;
    if (mesh) c.Profile({{-9, 0}, {0, 0}, {5, 6.3F}});
    if (!mesh) c.Floor(), c.Slope(0.9F);
    const BodyId player = c.Standing({-1, 0, 0}, kNimble);
    EXPECT_EQ(c.Walk(player, {6, 0, 2}, 3), 0);
    EXPECT_THAT(c.Feet(player), Near(Position{-kRadius * std::tan(0.45), 0, 6}, 3e-3));
  }
}

TEST(Walking, TakesARampWithNoStepHeight) {
  Course c;
  c.Profile({{-9, 0}, {0, 0}, {4, 3}, {20, 3}});
  const BodyId player = c.Standing({-1, 0, 0}, {.step_height = 0, .acceleration = kInfinity});
  EXPECT_EQ(c.Walk(player, {5, 0, 0}, 2), 0);
  EXPECT_THAT(c.Feet(player), Near(Position{9, 3, 0}, 0.02));
}

TEST(Walking, ClimbsAStepUpToItsStepHeightAtAnySpeed) {
  for (const bool mesh : {true, false}) {
    for (const float speed : {0.1F, 1.0F, 6.0F, 15.0F}) {
      for (const float height : {0.05F, 0.2F, 0.34F, 0.37F, 0.6F}) {
        SCOPED_TRACE(::testing::Message() << mesh << " " << speed << " m/s at " << height);
        Course c;
        if (mesh) c.Profile({{-9, 0}, {0, 0}, {0, height}, {20, height}});
        if (!mesh) c.Floor(), c.Block({0, 0, -50}, {20, height, 50});
        const BodyId player = c.Standing({-0.5, 0, 0}, kNimble);
        EXPECT_EQ(c.Walk(player, {speed, 0, speed / 2}, 1.5F / speed), 0);
        const Position end =
            height < 0.35 ? Position{1, height, 0.75} : Position{-kRadius, 0, 0.75};
        EXPECT_THAT(c.Feet(player), Near(end, 0.03));
      }
    }
  }
}

TEST(Walking, LosesNoMomentumOnStairs) {
  Course c;
  c.Floor();
  for (int i = 0; i < 20; ++i) c.Block({0.3F * i, 0, -1}, {20, 0.18F * (i + 1), 1});
  const BodyId player = c.Standing({-8, 0, 0}, {.acceleration = 2});
  c.Walk(player, {4, 0, 0}, 2.5F);
  const Position start = c.Feet(player);
  EXPECT_EQ(c.Walk(player, {4, 0, 0}, 2.5F), 0);
  EXPECT_THAT(c.Feet(player), Near(start + Vec3{10, 3.6F, 0}, 0.2));
}

TEST(Walking, StairsRaiseNoHitsButALandingAndASweepAtItsAnklesDo) {
  for (const float speed : {1.0F, 3.0F, 7.0F}) {
    Course c;
    c.Floor();
    for (int i = 1; i <= 8; ++i) c.Block({0.3F * i, 0, -2}, {30, 0.18F * i, 2});
    const BodyId player = c.Standing({-1, 0, 0});
    c.Update(player, [](BodyProperties& p) { p.report_hit_speed = 0.1F; });
    c.Walk(player, {speed, 0, 0}, 5 / speed);
    EXPECT_NEAR(c.Feet(player).y, 8 * 0.18, 0.01);
    c.Walk(player, {-speed, 0, 0}, 7 / speed);
    c.Walk(player, {}, 0.5F);
    EXPECT_NEAR(c.Feet(player).y, 0, 0.01);
    EXPECT_THAT(c.events, ::testing::IsEmpty()) << speed;

    c.Tell(player, {.jump_speed = 4});
    c.Step(90);
    ASSERT_THAT(c.events, ::testing::SizeIs(1));
    EXPECT_NEAR(c.events[0].contact->speed, 4, 0.2);
    c.Add({.properties = {.shape = c.Box(1, 0.1F, 0.1F), .motion = Motion::kKinematic},
           .position = c.Feet(player) + Vec3{0, 0.1F, -1},
           .linear_velocity = {0, 0, 5}});
    c.Step(12);
    EXPECT_GT(c.events.size(), 1);
  }
}

TEST(Walking, StepsOverALog) {
  Course c;
  c.Floor();
  c.Static(c.Capsule(0.15F, 5), {0, 0.15, 0}, FromRotationVector({kPi / 2, 0, 0}));
  const BodyId player = c.Standing({-1, 0, 0}, kNimble);
  EXPECT_EQ(c.Walk(player, {2, 0, 0}, 1), 0);
  EXPECT_THAT(c.Feet(player), Near(Position{1, 0, 0}, 0.02));
}

TEST(Walking, RunsUpAndDownStairsBesideAWallWithoutLeavingThem) {
  for (const float speed : {1.0F, 4.0F, 8.0F}) {
    Course c;
    std::vector<std::pair<float, float>> stairs = {{-9, 0}};
    for (float i = 0; i < 12; ++i) {
      stairs.insert(stairs.end(), {{0.25F * i, 0.2F * i}, {0.25F * i, 0.2F * i + 0.2F}});
    }
    stairs.emplace_back(20, 2.4F);
    c.Profile(stairs);
    c.Block({-9, 0, kRadius}, {20, 9, 1});
    const BodyId player = c.Standing({-1, 0, 0}, kNimble);
    EXPECT_EQ(c.Walk(player, {speed, 0, 1}, 6 / speed), 0);
    EXPECT_THAT(c.Feet(player), Near(Position{5, 2.4, 0}, 0.05)) << speed;
    EXPECT_EQ(c.Walk(player, {-speed, 0, 1}, 6 / speed), 0);
    EXPECT_THAT(c.Feet(player), Near(Position{-1, 0, 0}, 0.1)) << speed;
  }
}

TEST(Walking, TakesAThresholdUnderALintelOnlyIfItFits) {
  for (const float lintel : {1.95F, 2.05F}) {
    Course c;
    c.Floor();
    c.Block({0, 0, -5}, {5, 0.2F, 5});
    c.Block({0, lintel, -5}, {5, 3, 5});
    const BodyId player = c.Standing({-1, 0, 0}, kNimble);
    c.Walk(player, {3, 0, 0}, 1);
    EXPECT_EQ(c.Feet(player).x > 1.9, lintel > 2);
    EXPECT_EQ(c.Feet(player).x < 0, lintel < 2);
  }
}

TEST(Walking, SnapsDownASmallDropAndFallsDownALargeOne) {
  for (const float drop : {0.3F, 2.0F}) {
    Course c;
    c.Profile({{-9, drop}, {0, drop}, {0, 0}, {20, 0}});
    const BodyId player = c.Standing({-1, drop, 0}, kNimble);
    EXPECT_EQ(c.Walk(player, {5, 0, 0}, 2) > 0, drop > 1);
    EXPECT_THAT(c.Feet(player), Near(Position{9, 0, 0}, 0.03));
  }
}

TEST(Walking, ComesToRestInASharpCorner) {
  Course c;
  c.Floor();
  for (const float side : {-1.0F, 1.0F}) {
    const Quat turn = FromRotationVector({0, 0.3F * side, 0});
    c.Static(c.Box(9, 2, 0.5F), Position{} + Rotate(turn, {0, 2, 0.5F * side}), turn);
  }
  const BodyId player = c.Standing({-4, 0, 0.3});
  EXPECT_EQ(c.Walk(player, {6, 0, 0.5F}, 2), 0);
  EXPECT_THAT(c.Feet(player), Near(Position{-kRadius / std::sin(0.3), 0, 0}, 5e-3));
  EXPECT_THAT(c[player].linear_velocity, Near(Vec3{}, 0.01));
}

TEST(Walking, NoSpeedTakesItThroughAThinWall) {
  Course c;
  c.Floor();
  c.Block({3, 0, -50}, {3.02F, 50, 50});
  const BodyId player = c.Standing({}, kNimble);
  c.Walk(player, {300, 0, 0}, 0.5F);
  EXPECT_NEAR(c.Feet(player).x, 3 - kRadius, 2e-3);
  Must(c.world.ApplyImpulse(player, {kMass * Vec3{300, 10, 0}}));
  c.Step(30);
  EXPECT_LT(c.Feet(player).x, 3 - kRadius + 5e-3);
}

TEST(Walking, UpIsItsOwnAxis) {
  Course c({.gravity = {0, 0, -kGravity}});
  c.Block({-9, -9, -1}, {9, 9, 0});
  c.Block({1, -9, 0}, {9, 9, 0.3F});
  const BodyId player = c.Player({}, kNimble);
  Must(c.world.Teleport(player, {0, 0, 0.9}, FromRotationVector({kPi / 2, 0, 0})));
  c.Step(3);
  EXPECT_EQ(c.Walk(player, {3, 0, 0}, 1), 0);
  EXPECT_THAT(c[player].position, Near(Position{3, 0, 1.2}, 0.02));
}

TEST(Jumping, RisesToItsHeightOnceAndOnlyFromTheGround) {
  Course c;
  c.Floor();
  const BodyId player = c.Standing({});
  double top = 0;
  int ticks = 0;
  do {
    if (ticks < 30) c.Tell(player, {.jump_speed = 5});
    c.Step();
    top = std::max(top, c.Feet(player).y);
  } while (++ticks < 200 && !c.Grounded(player));
  EXPECT_NEAR(top, 25 / (2 * kGravity), 0.015);
  EXPECT_NEAR(ticks, 60 * 10 / kGravity, 1);
  EXPECT_EQ(c.Walk(player, {}, 1), 0);
}

TEST(Jumping, IsAsHighFromAnywhereOnTheEdgeOfAKerb) {
  for (const float kerb : {0.15F, 0.3F}) {
    for (int offset = 0; offset < 40; ++offset) {
      Course c;
      c.Floor();
      c.Block({2, 0, -5}, {50, kerb, 5});
      const BodyId player = c.Standing({0.02 * offset - 0.4, 0, 0}, kNimble);
      c.Walk(player, {6, 0, 0}, 0.3F);
      const double start = c.Feet(player).y;
      c.Tell(player, {.velocity = {6, 0, 0}, .jump_speed = 5});
      c.Tell(player, {.velocity = {6, 0, 0}});
      double top = 0;
      for (int tick = 0; tick < 60; ++tick) {
        c.Step();
        top = std::max(top, c.Feet(player).y);
      }
      EXPECT_NEAR(top - start, 25 / (2 * kGravity), 0.15) << kerb << " m, offset " << offset;
    }
  }
}

TEST(Jumping, RunningOffALedgeIsAFreeFall) {
  for (int offset = 0; offset < 20; ++offset) {
    Course c;
    c.Floor();
    c.Block({-5, 0, -5}, {3, 3, 5});
    const BodyId player = c.Standing({1 + 0.005 * offset, 3, 0}, kNimble);
    c.Tell(player, {{6, 0, 0}});
    while (c.Grounded(player)) c.Step();
    EXPECT_NEAR(c[player].linear_velocity.y, 0, 0.2) << offset;
    EXPECT_NEAR(c[player].linear_velocity.x, 6, 0.1) << offset;
  }
}

TEST(Jumping, LandsOnASlopeWithoutSkidding) {
  Course c;
  c.Slope(0.6F);
  const BodyId player = c.Player({0, 2, 0});
  c.Step(120);
  EXPECT_TRUE(c.Grounded(player));
  EXPECT_NEAR(c.Feet(player).x, 0, 0.06);
}

TEST(Jumping, GetsOutOfAGullyBetweenSteepSlopes) {
  Course c;
  c.Slope(1.1F);
  c.Slope(-1.1F);
  const BodyId player = c.Standing({0, 0.6, 0});
  const double bottom = c.Feet(player).y;
  c.Tell(player, {.jump_speed = 5});
  c.Step(30);
  EXPECT_NEAR(c.Feet(player).y - bottom, 25 / (2 * kGravity), 0.02);
}

TEST(Crouching, PassesUnderALowRoofAndStandsOnlyBeyondIt) {
  Course c;
  c.Floor();
  c.Block({1, 1.3F, -5}, {4, 2, 5});
  const BodyId player = c.Standing({}, kNimble);
  c.Walk(player, {2, 0, 0}, 1);
  EXPECT_NEAR(c.Feet(player).x, 1 - kRadius, 2e-3);
  c.Tell(player, {.velocity = {2, 0, 0}, .crouch = true});
  c.Step(60);
  EXPECT_NEAR(c[player].position.y, 0.6, 1e-3);
  c.Walk(player, {}, 2);
  EXPECT_TRUE(c.Of(player).crouched);
  EXPECT_THAT(c.Feet(player), Near(Position{3 - kRadius, 0, 0}, 3e-3));
  EXPECT_EQ(c.Walk(player, {2, 0, 0}, 1), 0);
  EXPECT_FALSE(c.Of(player).crouched);
  EXPECT_NEAR(c[player].position.y, 0.9, 1e-3);
}

TEST(Knockback, WearsOffAtItsDrag) {
  Course c;
  c.Floor();
  const BodyId player = c.Standing({}, {.knockback_drag = 8});
  c.Step(60);
  Must(c.world.ApplyImpulse(player, {{kMass * 6, 0, 0}, {100, 0, 0}}));
  EXPECT_EQ(c.Walk(player, {}, 2), 0);
  EXPECT_NEAR(c.Feet(player).x, 36.0 / (2 * 8), 0.06);
  EXPECT_EQ(c[player].rotation, Quat{});
}

TEST(Knockback, UpwardsThrowsItAlongAParabola) {
  Course c;
  c.Floor();
  const BodyId player = c.Standing({});
  Must(c.world.ApplyImpulse(player, {kMass * Vec3{8, 3, 0}}));
  EXPECT_EQ(c.Walk(player, {}, 0.5F), 30);
  EXPECT_THAT(c.Feet(player), Near(Position{4, 1.5 - kGravity / 8, 0}, 0.015));
}

TEST(Knockback, AForceAboveItsWeightLiftsIt) {
  Course c;
  c.Floor();
  const BodyId player = c.Standing({});
  for (int tick = 0; tick < 60; ++tick) {
    Must(c.world.ApplyForce(player, {{0, kMass * (kGravity + 2), 0}}));
    c.Step();
  }
  EXPECT_NEAR(c.Feet(player).y, 1, 0.01);
}

}  // namespace
}  // namespace taut::testing
