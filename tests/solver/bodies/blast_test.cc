#include "gtest/gtest.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

TEST(Blast, FallsOffWithTheDistanceToTheSurface) {
  Builder b({.gravity = {}});
  const ShapeId ball = b.Sphere(0.5F);
  const auto add = [&](const Position& position, float mass) {
    return b.Add({.properties = {.shape = ball, .mass = mass}, .position = position});
  };
  const BodyId near = add({2.5, 0, 0}, 2);
  const BodyId far = add({0, 0, -8.5}, 4);
  const BodyId beyond = add({0, 10.6, 0}, 1);
  Must(b.world.ApplyRadialImpulse({.radius = 10, .impulse = 20, .speed = 3, .falloff = 0.5F}));
  EXPECT_THAT(b[near].linear_velocity, Near(Vec3{0.9F * (20.0F / 2 + 3), 0, 0}, 1e-4));
  EXPECT_THAT(b[far].linear_velocity, Near(Vec3{0, 0, -0.6F * (20.0F / 4 + 3)}, 1e-4));
  EXPECT_THAT(b[far].angular_velocity, Near(Vec3{}, 1e-4));
  EXPECT_EQ(b[beyond].linear_velocity, Vec3{});
}

TEST(Blast, PushesAtTheNearestPoint) {
  Builder b({.gravity = {}});
  const BodyId box = b.Add({.properties = {.shape = b.Cube(), .mass = 6}});  // its moments are 1
  Must(b.world.ApplyRadialImpulse(
      {.center = {-2, 0.25, 0}, .radius = 5, .impulse = 12, .falloff = 0}));
  EXPECT_THAT(b[box].linear_velocity, Near(Vec3{2, 0, 0}, 1e-4));
  EXPECT_THAT(b[box].angular_velocity, Near(Vec3{0, 0, -12 * 0.25F}, 1e-4));
}

TEST(Blast, FromInsidePushesThroughTheCentreOfMass) {
  Builder b({.gravity = {}});
  const BodyId box = b.Dynamic(b.Cube(), {});
  Must(b.world.ApplyRadialImpulse({.center = {0.3, 0, 0.4}, .radius = 1, .speed = 5}));
  EXPECT_THAT(b[box].linear_velocity, Near(Vec3{-3, 0, -4}, 1e-4));
  EXPECT_THAT(b[box].angular_velocity, Near(Vec3{}, 1e-4));
  Must(b.world.ApplyRadialImpulse({.radius = 1, .speed = 5}));
  EXPECT_THAT(b[box].linear_velocity, Near(Vec3{-3, 5, -4}, 1e-4));
}

TEST(Blast, SeesEveryEditAndSkipsWhatItShould) {
  Builder b({.gravity = {}});
  const ShapeId ball = b.Sphere(0.5F);
  const auto add = [&](const Position& position, BodyProperties properties = {}) {
    properties.shape = ball;
    return b.Add({.properties = properties, .position = position, .asleep = true});
  };
  const BodyId sleeper = add({2, 0, 0});
  const BodyId arrives = add({100, 0, 0});
  const BodyId leaves = add({-2, 0, 0});
  const BodyId freed = add({0, 2, 0}, {.motion = Motion::kStatic});
  const BodyId sensor = add({0, -2, 0}, {.presence = Presence::kSensor});
  const BodyId masked = add({0, -4, 0}, {.layers = 2});
  b.Step();
  Must(b.world.Teleport(arrives, {0, 0, 2}, {}));
  Must(b.world.Teleport(leaves, {-100, 0, 0}, {}));
  b.Update(freed, [](BodyProperties& p) { p.motion = Motion::kDynamic; });
  const BodyId created = add({0, 0, -2});
  Must(b.world.ApplyRadialImpulse({.radius = 10, .speed = 1, .falloff = 0, .mask = 1}));
  for (const BodyId id : {sleeper, arrives, freed, created}) {
    EXPECT_THAT(b[id].linear_velocity, Near(0.5F * (b[id].position - Position{}), 1e-5));
    EXPECT_EQ(b[id].activity, Activity::kAwake);
  }
  for (const BodyId id : {leaves, sensor, masked}) EXPECT_EQ(b[id].linear_velocity, Vec3{});
  EXPECT_EQ(b.world.hash(), b.world.RecomputeHash());
}

TEST(Blast, ChangesNothingIfOneBodyWouldPassALimit) {
  Builder b;
  b.Dynamic(b.Cube(), {2, 0, 0});
  b.Add({.properties = {.shape = b.Sphere(0.1F), .mass = 1e-3F}, .position = {-2, 0, 0}});
  const uint64_t hash = b.world.hash();
  EXPECT_THAT(b.world.ApplyRadialImpulse({.radius = 10, .impulse = 100}),
              Refuses(absl::StatusCode::kInvalidArgument, "impulse"));
  EXPECT_EQ(b.world.hash(), hash);
}

}  // namespace
}  // namespace taut::testing
