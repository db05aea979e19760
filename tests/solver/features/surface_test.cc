// Belts, rolling resistance, combine rules and one-way platforms.
#include <cmath>

#include "gmock/gmock.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

BodyId AddWalker(Builder& b, const Position& feet) {
  return b.Add({.properties = {.shape = b.Capsule(0.3F, 0.6F),
                               .mass = 80,
                               .character = CharacterProperties{}},
                .position = feet + Vec3{0, 0.9F, 0}});
}

BodyId AddPlatform(Builder& b) {
  return b.Add(
      {.properties = {.shape = b.Box(2, 0.1F, 2), .motion = Motion::kStatic, .one_way = {0, 1, 0}},
       .position = {0, 1.9, 0}});
}

TEST(Surface, ABeltSpeedsACrateUpByFrictionInItsOwnFrame) {
  Builder b;
  const BodyId belt = b.Static(b.Box(100, 1, 100), {0, -1, 0}, FromRotationVector({0, kPi / 2, 0}));
  b.Update(belt, [](BodyProperties& p) { p.surface_velocity = {3, 0, 0}; });
  const BodyId crate = b.Dynamic(b.Cube(), {0, 0.5, 0});
  b.Step(15);
  EXPECT_THAT(b[crate].linear_velocity, Near(Vec3{0, 0, -0.6F * kGravity / 4}, 0.03F));
  b.Step(60);
  EXPECT_THAT(b[crate].linear_velocity, Near(Vec3{0, 0, -3}, 2e-3F));
}

TEST(Surface, ASlowBeltKeepsItsLoadAwakeAndCarriesACharacter) {
  Builder b;
  const BodyId belt = b.Floor();
  b.Update(belt, [](BodyProperties& p) { p.surface_velocity = {0.02F, 0, 0}; });
  const BodyId crate = b.Dynamic(b.Cube(), {0, 0.5, 0});
  const BodyId walker = AddWalker(b, {0, 0, 3});
  b.Step(300);
  EXPECT_NEAR(b[crate].position.x, 0.1, 3e-3);
  EXPECT_NEAR(b[walker].position.x, 0.1, 3e-3);
  b.Update(belt, [](BodyProperties& p) { p.surface_velocity = {}; });
  b.Step(90);
  EXPECT_EQ(b.world.stats().awake_bodies, 0);
}

TEST(Surface, ABodyWithABeltDrivesItself) {
  Builder b;
  b.Floor();
  const BodyId sled =
      b.Add({.properties = {.shape = b.Box(1, 0.2F, 1), .surface_velocity = {-1, 0, 0}},
             .position = {0, 0.2, 0}});
  b.Step(60);
  EXPECT_THAT(b[sled].linear_velocity, Near(Vec3{1, 0, 0}, 2e-3F));
}

TEST(Surface, ABallThatBouncesOnABeltTakesTwoSeventhsOfItsSpeed) {
  Builder b({.gravity = {}});
  b.Update(b.Floor(), [](BodyProperties& p) { p.surface_velocity = {3.5F, 0, 0}; });
  const BodyId ball = b.Add({.properties = {.shape = b.Sphere(0.1F), .restitution = 0.8F},
                             .position = {0, 0.3, 0},
                             .linear_velocity = {0, -4, 0}});
  b.Step(10);
  EXPECT_THAT(b[ball].linear_velocity, Near(Vec3{1, 3.2F, 0}, 0.02F));
}

TEST(Surface, ARollingBodyMeetsItsShareOfTheNormalForceAndStops) {
  for (const bool sphere : {true, false}) {
    for (const float radius : {0.03F, 0.5F}) {
      Builder b;
      b.Floor();
      const BodyId body = b.Add(
          {.properties = {.shape = sphere ? b.Sphere(radius) : b.Add(CylinderDef{radius, radius}),
                          .rolling_resistance = 0.05F},
           .position = {0, radius, 0},
           .rotation = FromRotationVector({kPi / 2, 0, 0}),
           .linear_velocity = {1, 0, 0},
           .angular_velocity = {0, 0, -1 / radius}});
      b.Step(300);
      const double distance = (sphere ? 1.4 : 1.5) / (2 * 0.05 * kGravity);
      EXPECT_NEAR(b[body].position.x, distance, 0.02 * distance) << sphere << " " << radius;
      EXPECT_EQ(b[body].activity, Activity::kAsleep);
    }
  }
}

TEST(Surface, RollingResistanceHoldsABallOnASlopeUpToItsCoefficient) {
  for (const float slope : {0.08F, 0.12F}) {
    Builder b({.gravity = {slope * kGravity, -kGravity, 0}, .allow_sleep = false});
    b.Update(b.Floor(), [](BodyProperties& p) { p.rolling_resistance = 0.1F; });
    const BodyId ball = b.Dynamic(b.Sphere(0.2F), {0, 0.2, 0});
    b.Step(60);
    const float speed = b[ball].linear_velocity.x;
    b.Step(60);
    EXPECT_NEAR(b[ball].linear_velocity.x - speed, Max(slope - 0.1F, 0) * kGravity / 1.4F, 3e-3F);
    if (slope < 0.1F) {
      EXPECT_NEAR(speed, 0, 1e-4F);
    }
  }
}

TEST(Surface, TheLaterRuleCombinesFrictionAndRestitution) {
  using enum CombineRule;
  struct Case {
    CombineRule floor, body;
    float friction, restitution;
  };
  for (const Case& c :
       {Case{kDefault, kDefault, 0.4F, 0.8F}, Case{kAverage, kDefault, 0.5F, 0.5F},
        Case{kAverage, kMinimum, 0.2F, 0.2F}, Case{kMultiply, kMinimum, 0.16F, 0.16F},
        Case{kMultiply, kMaximum, 0.8F, 0.8F}}) {
    Builder b;
    b.Update(b.Floor(), [&](BodyProperties& p) {
      p.friction = p.restitution = 0.8F;
      p.friction_combine = p.restitution_combine = c.floor;
    });
    BodyProperties p = {.shape = b.Box(1, 0.1F, 1),
                        .friction = 0.2F,
                        .restitution = 0.2F,
                        .friction_combine = c.body,
                        .restitution_combine = c.body};
    const BodyId slider =
        b.Add({.properties = p, .position = {0, 0.1, 0}, .linear_velocity = {6, 0, 0}});
    p.shape = b.Sphere(0.1F);
    p.gravity_scale = 0;
    const BodyId ball =
        b.Add({.properties = p, .position = {0, 0.5, 5}, .linear_velocity = {0, -5, 0}});
    b.Step(30);
    EXPECT_NEAR(b[slider].linear_velocity.x, 6 - c.friction * kGravity / 2, 0.04F);
    EXPECT_NEAR(b[ball].linear_velocity.y, 5 * c.restitution, 0.02F);
  }
}

TEST(Surface, BodiesPassUpThroughAOneWayPlatformAndLandOnIt) {
  for (const float speed : {5.0F, 7.0F, 30.0F}) {
    for (const bool sphere : {true, false}) {
      Builder b;
      b.Floor();
      AddPlatform(b);
      const BodyId body =
          b.Dynamic(sphere ? b.Sphere(0.2F) : b.Cube(0.2F), {0, 0.7, 0}, {0, speed, 0});
      b.Step(20);
      EXPECT_NEAR(b[body].linear_velocity.y, speed - kGravity / 3, 1e-3F);
      b.Step(420);
      // The slowest gets only its top through.
      EXPECT_NEAR(b[body].position.y, speed == 5 ? 0.2 : 2.2, 5e-3) << speed << " " << sphere;
    }
  }
}

TEST(Surface, ACharacterJumpsOntoAOneWayPlatformAndWalksThroughItsSide) {
  Builder b;
  b.Floor();
  const BodyId platform = AddPlatform(b);
  Must(b.world.Teleport(platform, {0, 1, 0}, {}));
  const BodyId walker = AddWalker(b, {-4, 0, 0});
  Must(b.world.SetCharacterInput(walker, {.velocity = {4, 0, 0}}));
  b.Step(60);
  Must(b.world.SetCharacterInput(walker, {}));
  b.Step(10);
  EXPECT_THAT((b[walker].position - Position{0, 0.9, 0}), Near(Vec3{}, 0.02F));
  Must(b.world.SetCharacterInput(walker, {.jump_speed = 6}));
  b.Step(90);
  EXPECT_NEAR(b[walker].position.y, 2, 0.01);
  EXPECT_EQ(Must(b.world.GetCharacterState(walker)).ground, platform);
}

}  // namespace
}  // namespace taut::testing
