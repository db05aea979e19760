// A character among things that move.
#include <cmath>

#include "tests/solver/characters/course.h"

namespace taut::testing {
namespace {

BodyId Crate(Course& c, float kg, float half, const Position& center) {
  return c.Add({.properties = {.shape = c.Box(1, half, 1), .mass = kg}, .position = center});
}

TEST(Platform, CarriesARiderThroughSuddenChanges) {
  Course c;
  const BodyId lift = c.Block({-2, -1, -2}, {2, 0, 2}, Motion::kKinematic);
  const BodyId player = c.Standing({});
  c.Step(60);
  for (const Vec3& velocity :
       {Vec3{0, 3, 0}, Vec3{10, -6, 0}, Vec3{-4, 0, 7}, Vec3{0.005F, 0, 0}}) {
    Must(c.world.SetVelocity(lift, velocity, {}));
    EXPECT_EQ(c.Walk(player, {}, 2), 0);
    EXPECT_THAT(c.Feet(player) - c[lift].position, Near(Vec3{0, 0.5F, 0}, 2e-3));
    EXPECT_EQ(c.Of(player).ground, lift);
    EXPECT_THAT(c.Of(player).ground_velocity, Near(velocity, 1e-5));
  }
}

TEST(Platform, TurntableKeepsARiderOnItsCircle) {
  Course c;
  const BodyId table = c.Block({-5, -1, -5}, {5, 0, 5}, Motion::kKinematic);
  const BodyId player = c.Standing({3, 0, 0});
  Must(c.world.SetVelocity(table, {}, {0, kPi / 2, 0}));
  EXPECT_EQ(c.Walk(player, {}, 21), 0);
  EXPECT_THAT(c.Feet(player), Near(Position{0, 0, -3}, 5e-3));
}

TEST(Platform, WalkingSteppingAndJumpingAreRelativeToIt) {
  Course c;
  const BodyId deck = c.Block({-9, -1, -9}, {9, 0, 9}, Motion::kKinematic);
  const BodyId step = c.Block({1, 0, -9}, {9, 0.3F, 9}, Motion::kKinematic);
  const BodyId wall = c.Block({4, 0, -9}, {5, 9, 9}, Motion::kKinematic);
  const BodyId player = c.Standing({}, kNimble);
  for (const BodyId id : {deck, step, wall}) Must(c.world.SetVelocity(id, {20, 1, 0}, {}));
  EXPECT_EQ(c.Walk(player, {2, 0, 0}, 1), 0);
  EXPECT_THAT(c.Feet(player), Near(Position{22, 1.3, 0}, 0.02));
  c.Tell(player, {.jump_speed = 4});
  c.Step(60);
  EXPECT_THAT(c.Feet(player), Near(Position{42, 2.3, 0}, 0.02));
  EXPECT_EQ(c.Walk(player, {2, 0, 1}, 2), 0);
  EXPECT_THAT(c.Feet(player), Near(Position{84 - kRadius, 4.3, 2}, 5e-3));
}

TEST(Platform, AMovingWallPushesIt) {
  Course c;
  c.Floor();
  const BodyId wall = c.Block({-2, 0, -5}, {-1, 3, 5}, Motion::kKinematic);
  const BodyId player = c.Standing({});
  Must(c.world.SetVelocity(wall, {2, 0, 0}, {}));
  EXPECT_EQ(c.Walk(player, {-3, 0, 0}, 3), 0);
  EXPECT_THAT(c.Feet(player), Near(Position{5 + kRadius, 0, 0}, 5e-3));
}

TEST(Platform, FallsWhenItsGroundIsDeleted) {
  Course c;
  const BodyId floor = c.Floor();
  const BodyId player = c.Standing({});
  c.Step(60);
  Must(c.world.DeleteBody(floor));
  EXPECT_EQ(c.Walk(player, {}, 1), 60);
  EXPECT_NEAR(c.Feet(player).y, -kGravity / 2, 0.03);
}

TEST(Platform, ASpringFeelsItsWeight) {
  Course c({.allow_sleep = false});
  const BodyId pan = Crate(c, 20, 0.1F, {0, -0.1, 0});
  const ConstraintId slide = c.Join(kWorldBody, pan, PrismaticDef{{}, {0, 1, 0}});
  c.Add({.body_b = pan, .joint = BallSocketDef{}, .linear_feel = Elasticity{5000, 1000}});
  const BodyId player = c.Standing({});
  EXPECT_EQ(c.Walk(player, {}, 4), 0);
  EXPECT_NEAR(c.Read(slide).offset.x, -(kMass + 20) * kGravity / 5000, 3e-3);
}

TEST(Platform, ADynamicRaftCarriesIt) {
  Course c;
  c.Update(c.Floor(), [](BodyProperties& p) { p.friction = 0; });
  const BodyId raft = Crate(c, 500, 0.2F, {0, 0.2, 0});
  const BodyId player = c.Standing({0, 0.4, 0});
  Must(c.world.SetVelocity(raft, {3, 0, 1}, {}));
  EXPECT_EQ(c.Walk(player, {}, 3), 0);
  EXPECT_THAT(c.Feet(player), Near(Position{9, 0.4, 3}, 0.02));
}

// Its grip is a force from outside, so the energy is that of the drop only roughly.
// It floats level, and its weight and the character's are borne.
BodyId AddRaft(Course& c, float mass) {
  return c.Add({.properties = {.shape = c.Box(20, 0.1F, 2),
                               .mass = mass,
                               .gravity_scale = -kMass / mass,
                               .locks = {.angular_x = true, .angular_y = true, .angular_z = true}},
                .position = {0, -0.1, 0}});
}

TEST(Platform, AJumpPushesDynamicGroundBack) {
  for (const float mass : {80.0F, 400.0F, 4000.0F}) {
    Course c;
    const BodyId raft = AddRaft(c, mass);
    const BodyId player = c.Standing({});
    const auto momentum = [&] {
      return kMass * c[player].linear_velocity.y + mass * c[raft].linear_velocity.y;
    };
    const float before = momentum();
    c.Tell(player, {.jump_speed = 5});
    c.Step();
    EXPECT_NEAR(c[player].linear_velocity.y, 5, 0.25) << mass;
    EXPECT_NEAR(momentum(), before, 0.01 * 5 * kMass) << mass;
  }
}

TEST(Platform, AJumpOffALightCrateOnTheFloorIsAsHighAndLeavesItThere) {
  for (const float mass : {2.0F, 20.0F, 200.0F}) {
    Course c;
    c.Floor();
    const BodyId crate =
        c.Add({.properties = {.shape = c.Cube(0.4F), .mass = mass}, .position = {0, 0.4, 0}});
    const BodyId player = c.Standing({0.1, 0.8, 0});
    c.Step(30);
    c.Tell(player, {.jump_speed = 5});
    c.Step(30);
    EXPECT_NEAR(c.Feet(player).y, 0.8 + 25 / (2 * kGravity), 0.05) << mass;
    EXPECT_THAT(c[crate].position, Near(Position{0, 0.4, 0}, 0.02)) << mass;
  }
}

TEST(Platform, WalkingOnARaftKeepsTheirMomentum) {
  Course c;
  const BodyId raft = AddRaft(c, 240);
  const BodyId player = c.Standing({});
  c.Walk(player, {4, 0, 0}, 1);
  EXPECT_NEAR(c[player].linear_velocity.x, 3, 0.03);
  EXPECT_NEAR(c[raft].linear_velocity.x, -1, 0.03);
  c.Walk(player, {}, 1);
  EXPECT_NEAR(c[raft].linear_velocity.x, 0, 0.03);
}

TEST(Platform, ALightBallUnderfootIsNotFlung) {
  for (const double rate : {30, 60, 120}) {
    for (const float kg : {1.0F, 5.0F, 19.0F, 50.0F}) {
      Course c({.tick_rate = rate});
      c.Floor();
      const BodyId ball =
          c.Add({.properties = {.shape = c.Sphere(0.1F), .mass = kg}, .position = {0, 0.1, 0}});
      const BodyId player = c.Player({0.02, 0.21, 0});
      for (int tick = 0; tick < 3 * rate; ++tick) {
        c.Step();
        ASSERT_LT(kg * LengthSquared(c[ball].linear_velocity) / 2, 1.5F * kMass * kGravity * 0.21F)
            << rate << " Hz, " << kg << " kg";
      }
      EXPECT_LT(Length(c.Feet(player) - Position{}), 0.6) << rate << " Hz, " << kg << " kg";
    }
  }
}

TEST(Platform, CrossesAHangingBridge) {
  Course c;
  c.Block({-5, -1, -2}, {0, 0, 2});
  c.Block({6, -1, -2}, {15, 0, 2});
  const GroupId group = Must(c.world.CreateGroup({.solver = GroupSolver::kDirect}));
  const ShapeId plank = c.Box(0.24F, 0.04F, 1);
  BodyId last = kWorldBody;
  for (int i = 0; i < 12; ++i) {
    const BodyId next = c.Add({.properties = {.shape = plank, .mass = 5, .group = group},
                               .position = {0.5 * i + 0.25, -0.04, 0}});
    c.Join(last, next, HingeDef{{0.5 * i, -0.04, 0}, {0, 0, 1}}, group);
    last = next;
  }
  c.Join(kWorldBody, last, HingeDef{{6, -0.04, 0}, {0, 0, 1}}, group);
  const BodyId player = c.Standing({-1, 0, 0}, kNimble);
  EXPECT_EQ(c.Walk(player, {3, 0, 0}, 3), 0);
  EXPECT_THAT(c.Feet(player), Near(Position{8, 0, 0}, 0.2));
}

// 400 N moves up to 400 / (0.6 g) = 68 kg.
TEST(Pushing, MovesALightCrateAndNotAHeavyOne) {
  for (const float kg : {5.0F, 55.0F, 85.0F, 1000.0F}) {
    Course c;
    c.Floor();
    const BodyId crate = Crate(c, kg, 0.5F, {1.5, 0.5, 0});
    const BodyId player = c.Standing({});
    EXPECT_EQ(c.Walk(player, {1, 0, 0}, 3), 0);
    const double before = c[crate].position.x;
    EXPECT_EQ(c.Walk(player, {1, 0, 0}, 2), 0);
    EXPECT_NEAR(c[crate].position.x - before, kg < 68 ? 2 : 0, kg < 68 ? 0.15 : 1e-3) << kg;
    EXPECT_NEAR(c[crate].position.x - c.Feet(player).x, 1 + kRadius, 0.02) << kg;
  }
}

TEST(Pushing, StepsOnAHeavySlab) {
  Course c;
  c.Floor();
  const BodyId slab = Crate(c, 300, 0.15F, {2, 0.15, 0});
  const BodyId player = c.Standing({}, kNimble);
  EXPECT_EQ(c.Walk(player, {2, 0, 0}, 1), 0);
  EXPECT_EQ(c.Of(player).ground, slab);
  EXPECT_THAT(c.Feet(player), Near(Position{2, 0.3, 0}, 0.1));
  EXPECT_THAT(c[slab].position, Near(Position{2, 0.15, 0}, 0.01));
}

TEST(Pushing, DoesNotStopATruck) {
  Course c;
  c.Update(c.Floor(), [](BodyProperties& p) { p.friction = 0; });
  const BodyId truck = Crate(c, 8000, 1, {-3, 1, 0});
  const BodyId player = c.Standing({});
  Must(c.world.SetVelocity(truck, {10, 0, 0}, {}));
  c.Step(60);
  EXPECT_GT(c[truck].linear_velocity.x, 9.5);
  EXPECT_GT(c.Feet(player).x, c[truck].position.x + 1 + kRadius - 0.01);
}

TEST(Crowd, OneBlocksAnotherAndIsNotMoved) {
  Course c;
  c.Floor();
  const BodyId idle = c.Standing({2, 0, 0});
  const BodyId runner = c.Standing({});
  EXPECT_EQ(c.Walk(runner, {8, 0, 0}, 2), 0);
  EXPECT_THAT(c.Feet(idle), Near(Position{2, 0, 0}, 2e-3));
  EXPECT_THAT(c.Feet(runner), Near(Position{2 - 2 * kRadius, 0, 0}, 2e-3));
}

TEST(Crowd, OneSlidesRoundAnother) {
  Course c;
  c.Floor();
  const BodyId idle = c.Standing({2, 0, 0.2});
  const BodyId runner = c.Standing({});
  c.Walk(runner, {4, 0, 0}, 2);
  EXPECT_THAT(c.Feet(idle), Near(Position{2, 0, 0.2}, 0.01));
  EXPECT_GT(c.Feet(runner).x, 6);
}

TEST(Crowd, ManyThatRunAtOnePointNeitherOverlapNorClimb) {
  Course c;
  c.Floor();
  std::vector<BodyId> players;
  players.reserve(24);
  for (int i = 0; i < 24; ++i) {
    players.push_back(c.Player({5 * std::cos(i * kPi / 12), 0, 5 * std::sin(i * kPi / 12)}));
  }
  for (int tick = 0; tick < 240; ++tick) {
    for (const BodyId id : players)
      c.Tell(id, {6 * Normalized(Position{0, 1, 0} - c[id].position)});
    c.Step();
    // The ring closes like an arch, and its contacts give as they stop it.
    const float sunk = tick < 60 ? 0.02F : 0.005F;
    for (const BodyId a : players) {
      ASSERT_TRUE(c.Grounded(a));
      ASSERT_NEAR(c.Feet(a).y, 0, 2e-3);
      for (BodyId b = players[0]; b < a; ++b) {
        ASSERT_GT(Length(c.Feet(a) - c.Feet(b)), 2 * kRadius - sunk) << tick;
      }
    }
  }
}

}  // namespace
}  // namespace taut::testing
