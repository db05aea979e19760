// Fast bodies stop at what they hit, and only at that.
#include <cmath>

#include "gtest/gtest.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

const WorldSettings kWeightless = {.gravity = {}};

TEST(FastBody, NeverPassesAThinWall) {
  for (int start = 0; start < 20; ++start) {
    Builder b(kWeightless);
    b.Static(b.Box(5, 0.01F, 5), {});
    b.Static(b.Add(Terrain(4, 2.5F, [](float, float) { return 0; })), {20, 0, 0});
    std::vector<BodyId> bullets;
    for (const double x : {0, 20}) {
      for (const ShapeId shape : {b.Sphere(0.025F), b.Cube(0.03F), b.Capsule(0.02F, 0.1F)}) {
        const Position from = {x, 4 + 0.17 * start, 0.5 * bullets.size()};
        bullets.push_back(b.Dynamic(shape, from, {0, start % 2 == 0 ? -200.0F : -500.0F, 0}));
      }
    }
    b.Step(10);
    for (const BodyId bullet : bullets) EXPECT_GT(b[bullet].position.y, 0) << start;
  }
}

// Its contacts were found before the solve threw it, so only the sweep can stop it.
TEST(FastBody, ThrownDuringTheTickStillStopsAtAWall) {
  Builder b(kWeightless);
  b.Static(b.Box(0.01F, 5, 5), {1, 0, 0});
  const BodyId ball = b.Add({.properties = {.shape = b.Sphere(0.05F), .mass = 1}});
  Must(b.world.ApplyForce(ball, {.linear = {18000, 0, 0}}));
  b.Step(10);
  EXPECT_NEAR(b[ball].position.x, 0.94, 0.01);
}

TEST(FastBody, SpinningPlankStopsAtAPost) {
  for (const float spin : {30.0F, 100.0F, 200.0F}) {
    Builder b(kWeightless);
    b.Static(b.Box(0.01F, 0.2F, 1), {0, 1, 0});
    const BodyId plank =
        b.Add({.properties = {.shape = b.Box(1, 0.02F, 0.1F)}, .angular_velocity = {0, 0, spin}});
    b.Join(kWorldBody, plank, HingeDef{{}, {0, 0, 1}});
    for (int tick = 0; tick < 10; ++tick) {
      b.Step();
      ASSERT_GT(Rotate(b[plank].rotation, {1, 0, 0}).x, -0.02) << spin << " at tick " << tick;
    }
  }
}

TEST(FastBody, HeadOnSpheresNeverChangeSides) {
  for (int start = 0; start < 20; ++start) {
    Builder b(kWeightless);
    const ShapeId ball = b.Sphere(0.025F);
    const BodyId left = b.Dynamic(ball, {-3 - 0.17 * start, 0, 0}, {100, 0, 0});
    const BodyId right = b.Dynamic(ball, {3, 0, 0}, {-100, 0, 0});
    b.Step(10);
    EXPECT_LT(b[left].position.x, b[right].position.x);
  }
}

TEST(FastBody, NearMissOfACornerGetsNoPush) {
  for (const float speed : {2.0F, 10.0F, 100.0F}) {
    for (int start = 0; start < 10; ++start) {
      Builder b(kWeightless);
      b.Static(b.Box(0.5F, 0.5F, 10), {0, -0.5, 0});
      std::vector<BodyId> flyers;
      for (const ShapeId shape : {b.Sphere(0.2F), b.Cube(0.2F), b.Capsule(0.1F, 0.1F)}) {
        const Position from = {-2 - speed * start / 600.0, 0.202, 1.0 * flyers.size()};
        flyers.push_back(b.Dynamic(shape, from, {speed, 0, 0}));
      }
      b.Step(120);
      for (const BodyId flyer : flyers) EXPECT_EQ(b[flyer].linear_velocity, (Vec3{speed, 0, 0}));
    }
  }
}

TEST(FastBody, SpinningCornerThatClearsTheFloorGetsNoPush) {
  for (const float spin : {3.0F, 10.0F, 20.0F}) {
    Builder b(kWeightless);
    b.Floor();
    const BodyId cube = b.Add({.properties = {.shape = b.Cube()},
                               .position = {0, std::sqrt(0.5) + 0.002, 0},
                               .angular_velocity = {0, 0, spin}});
    b.Step(120);
    EXPECT_THAT(b[cube].linear_velocity, Near(Vec3{}, 1e-6)) << spin;
  }
}

TEST(FastBody, IsNotHeldUpByTheGroundItSlidesOn) {
  Builder b;
  b.Static(b.Add(Terrain(100, 1, [](float, float) { return 0; })), {});
  const BodyId puck = b.Add({.properties = {.shape = b.Box(0.1F, 0.02F, 0.1F), .friction = 0},
                             .position = {-45, 0.02, 0.3},
                             .linear_velocity = {80, 0, 0}});
  b.Step(60);
  EXPECT_THAT(b[puck].position, Near(Position{35, 0.02, 0.3}, 0.01));
}

}  // namespace
}  // namespace taut::testing
