// Fluids, fields, winds, pads and thrusters.
#include <cmath>
#include <vector>

#include "gmock/gmock.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

BodyId AddVolume(Builder& b, const Volume& volume, const Position& center = {0, -50, 0}) {
  return b.Add({.properties = {.shape = b.Cube(50),
                               .motion = Motion::kStatic,
                               .presence = Presence::kSensor,
                               .volume = volume},
                .position = center});
}

BodyId AddFloater(Builder& b, ShapeId shape, float density, const Position& at,
                  const Vec3& turn = {}) {
  return b.Add({.properties = {.shape = shape, .density = density},
                .position = at,
                .rotation = FromRotationVector(turn)});
}

BodyId AddWalker(Builder& b, const Position& center) {
  return b.Add({.properties = {.shape = b.Capsule(0.3F, 0.6F),
                               .mass = 80,
                               .character = CharacterProperties{}},
                .position = center});
}

TEST(Volume, ARaftFloatsAtItsDraughtAndSleeps) {
  for (const float half : {0.002F, 0.02F, 0.3F}) {
    for (const float density : {30.0F, 500.0F, 900.0F}) {
      Builder b;
      AddVolume(b, Fluid{});
      const BodyId raft =
          AddFloater(b, b.Box(1, half, 0.8F), density, {0, 0.5, 0}, {0.2F, 0.3F, 0});
      b.Step(1200);
      EXPECT_NEAR(half - b[raft].position.y, 2 * half * density / 1000, 0.02 * half)
          << half << " " << density;
      EXPECT_EQ(b[raft].activity, Activity::kAsleep) << half << " " << density;
    }
  }
}

TEST(Volume, EveryShapeDisplacesItsWeight) {
  struct Case {
    ShapeDef shape;
    Vec3 turn;
    float share;  // of its volume, when its origin is 0.25 m above the water
  };
  const Vec3 lying = {0, 0, kPi / 2};
  const float cap = 0.15625F, segment = 1.0F / 3 - std::sqrt(3.0F) / (4 * kPi);
  const std::vector<Case> cases = {
      {SphereDef{0.5F}, {}, cap},
      {CylinderDef{0.5F, 2}, lying, segment},
      {CylinderDef{2, 0.5F}, {}, 0.25F},
      {CapsuleDef{0.5F, 1}, lying, (segment * 2 + cap * 2 / 3) / (2 + 2.0F / 3)},
      {ConvexHullDef{{{2, 0.5, 2}, {-2, 0.5, 2}, {2, 0.5, -2}, {-2, 0.5, -2}, {0, -0.5, 0}}},
       {},
       1.0F / 64},
      {CompoundDef{{{BoxDef{{0.5F, 0.5F, 2}}, {2, 0, 0}}, {BoxDef{{0.5F, 0.5F, 2}}, {-2, 0, 0}}}},
       {},
       0.25F}};
  for (const Case& c : cases) {
    Builder b({.allow_sleep = false});
    AddVolume(b, Fluid{.density = 1200});
    const BodyId body = AddFloater(b, b.Add(c.shape), 1200 * c.share, {0, 0.2, 0}, c.turn);
    b.Update(body, [](BodyProperties& p) { p.locks = {.angular_x = true, .angular_z = true}; });
    b.Step(600);
    EXPECT_NEAR(b[body].position.y, 0.25, 3e-3) << c.shape.index();
  }
}

// Its metacentre is  beam^2 / (12 draught)  above the centre of buoyancy.
TEST(Volume, ABoatRightsItselfAndHeelsByItsMetacentricHeight) {
  Builder b({.allow_sleep = false});
  AddVolume(b, Fluid{});
  const BodyId boat = AddFloater(b, b.Box(1.5F, 0.5F, 4), 400, {0, 0.1, 0}, {0, 0, 0.9F});
  b.Step(900);
  EXPECT_NEAR(Length(VectorPart(b[boat].rotation)), 0, 1e-3F);
  const float weight = 400 * 24 * kGravity, height = 9 / (12 * 0.4F) - 0.3F;
  b.Update(boat, [&](BodyProperties& p) { p.constant_torque = {0, 0, 0.05F * weight * height}; });
  b.Step(900);
  EXPECT_NEAR(ToRotationVector(b[boat].rotation).z, 0.05F, 5e-4F);
}

TEST(Volume, WithoutDragItBobsAtItsOwnPeriodAndGainsNothing) {
  Builder b({.allow_sleep = false});
  AddVolume(b, Fluid{.drag = 0, .viscous_drag = 0, .wave_damping = 0});
  const BodyId raft = AddFloater(b, b.Box(2, 0.5F, 2), 500, {0, 0.1, 0});
  const float rate = std::sqrt(kGravity / 0.5F);
  for (int tick = 1; tick <= 300; ++tick) {
    b.Step();
    ASSERT_LE(std::fabs(b[raft].position.y), 0.1001);
    ASSERT_NEAR(b[raft].position.y, 0.1 * std::cos(rate * tick / 60), 0.02) << tick;
  }
}

TEST(Volume, ALoadSinksARaftByItsWeight) {
  Builder b;
  AddVolume(b, Fluid{});
  const BodyId raft = AddFloater(b, b.Box(2, 0.25F, 2), 200, {0, 0.15, 0});
  b.Step(120);
  b.Add({.properties = {.shape = b.Cube(), .mass = 3200}, .position = {0, 0.92, 0}});
  b.Step(900);
  EXPECT_NEAR(b[raft].position.y, 0.15 - 0.2, 3e-3);
}

TEST(Volume, AStoneSinksAtItsTerminalSpeedAndGoesWithTheCurrent) {
  Builder b;
  AddVolume(b, Fluid{.viscous_drag = 0, .current = {1, 0, 0}});
  const BodyId stone =
      b.Add({.properties = {.shape = b.Cube(0.1F), .density = 3000}, .position = {0, -1, 0}});
  b.Step(300);
  const float speed = std::sqrt(2 * 2 * kGravity * 0.2F);
  EXPECT_THAT(b[stone].linear_velocity, Near(Vec3{1, -speed, 0}, 0.01F * speed));
}

TEST(Volume, ABeachBallFromTheDeepDoesNotShootOut) {
  Builder b;
  AddVolume(b, Fluid{});
  const BodyId ball = AddFloater(b, b.Sphere(0.25F), 5, {0, -2, 0});
  for (int tick = 0; tick < 600; ++tick) {
    b.Step();
    ASSERT_LT(Length(b[ball].linear_velocity), 5) << tick;
  }
  EXPECT_EQ(b[ball].activity, Activity::kAsleep);
}

TEST(Volume, FluidsSideBySideCountOnceAndLayersEachBearTheirPart) {
  Builder b({.allow_sleep = false});
  AddVolume(b, Fluid{}, {-50, -50, 0});
  AddVolume(b, Fluid{}, {50, -50, 0});
  const BodyId raft = AddFloater(b, b.Box(2, 0.5F, 2), 700, {0, 0, 0});
  b.Step(600);
  EXPECT_NEAR(b[raft].position.y, -0.2, 2e-3);
  AddVolume(b, Fluid{.density = 600}, {0, -40, 0});
  b.Step(900);
  EXPECT_NEAR(b[raft].position.y, 0.25, 5e-3);
}

TEST(Volume, ASleeperFollowsWaterThatIsChangedMovedOrTakenAway) {
  Builder b;
  const BodyId water = AddVolume(b, Fluid{});
  const BodyId raft = AddFloater(b, b.Box(2, 0.5F, 2), 500, {});
  b.Step(60);
  ASSERT_EQ(b[raft].activity, Activity::kAsleep);
  b.Update(water, [](BodyProperties& p) { p.volume = Fluid{.density = 2000}; });
  b.Step(600);
  EXPECT_NEAR(b[raft].position.y, 0.25, 5e-3);
  b.Update(water, [](BodyProperties& p) { p.motion = Motion::kKinematic; });
  Must(b.world.SetVelocity(water, {0, 0.01F, 0}, {}));
  b.Step(600);
  EXPECT_NEAR(b[raft].position.y, 0.35, 5e-3);
  Must(b.world.SetVelocity(water, {}, {}));
  b.Step(120);
  Must(b.world.DeleteBody(water));
  b.Step(60);
  EXPECT_NEAR(b[raft].linear_velocity.y, -kGravity, 0.01F);
}

TEST(Volume, AFieldReplacesGravityOrAddsToIt) {
  for (const bool additive : {false, true}) {
    Builder b;
    AddVolume(b, GravityField{.acceleration = {2, 0, 0}, .additive = additive});
    const BodyId inside = b.Dynamic(b.Cube(), {0, -1, 0}),
                 outside = b.Dynamic(b.Cube(), {0, 20, 0});
    b.Step(60);
    EXPECT_THAT(b[inside].linear_velocity, Near(Vec3{2, additive ? -kGravity : 0, 0}, 1e-3F));
    EXPECT_THAT(b[outside].linear_velocity, Near(Vec3{0, -kGravity, 0}, 1e-3F));
  }
}

TEST(Volume, AttractionHoldsAnOrbit) {
  Builder b;
  AddVolume(b, GravityField{.attraction = 10}, {});
  const BodyId moon = b.Dynamic(b.Sphere(0.5F), {10, 0, 0}, {0, 0, 10});
  for (int second = 0; second < 30; ++second) {
    b.Step(60);
    ASSERT_NEAR(Length(b[moon].position - Position{}), 10, 0.1F) << second;
  }
}

TEST(Volume, WindPushesByTheSquareOfItsSpeed) {
  Builder b({.gravity = {}});
  AddVolume(b, Wind{.velocity = {10, 0, 0}}, {});
  const BodyId crate = b.Add({.properties = {.shape = b.Cube(), .mass = 6}});
  b.Step(60);
  EXPECT_NEAR(b[crate].linear_velocity.x, 10 - 1 / (0.1F + 0.6F / 6), 0.05F);
}

TEST(Volume, APadLaunchesWhatEntersAndACharacterKeepsThatMomentum) {
  Builder b;
  b.Floor();
  b.Add({.properties = {.shape = b.Box(1, 0.1F, 5),
                        .motion = Motion::kStatic,
                        .presence = Presence::kSensor,
                        .volume = LaunchPad{{8, 15, 0}}}});
  const BodyId crate = b.Dynamic(b.Cube(), {0, 0.5, -2});
  const BodyId walker = AddWalker(b, {0, 0.9, 2});
  b.Step(151);
  for (const BodyId id : {crate, walker})
    EXPECT_THAT(b[id].linear_velocity, Near(Vec3{8, 15 - 2.5F * kGravity, 0}, 0.01F));
  b.Step(120);
  EXPECT_THAT(b[walker].linear_velocity, Near(Vec3{}, 0.01F));
}

TEST(Volume, ACharacterSwingsOnARopeAndFliesOnWhenItLetsGo) {
  Builder b;
  const BodyId walker = AddWalker(b, {-4, -3, 0});
  const ConstraintId rope = b.Join(0, walker, DistanceLimitDef{{}, Position{-4, -3, 0}});
  while (b[walker].position.x < 0 && b.world.tick() < 200) b.Step();
  const float speed = std::sqrt(2 * kGravity * 2);
  EXPECT_NEAR(b[walker].linear_velocity.x, speed, 0.02F * speed);
  Must(b.world.DeleteConstraint(rope));
  b.Step(120);
  EXPECT_NEAR(b[walker].linear_velocity.x, speed, 0.02F * speed);
}

TEST(Volume, DeepWaterLiftsACharacterOffTheBottom) {
  Builder b;
  b.Floor();
  const BodyId walker = AddWalker(b, {0, 0.9, 0});
  b.Step(60);
  AddVolume(b, Fluid{}, {0, -45, 0});
  b.Step(600);
  EXPECT_GT(b[walker].position.y, 5);
}

TEST(Volume, AThrusterTurnsWithItsBody) {
  Builder b({.gravity = {}});
  const BodyId rocket =
      b.Add({.properties = {.shape = b.Sphere(1), .mass = 2, .constant_force = {6, 0, 0}},
             .angular_velocity = {0, 0, kPi}});
  b.Step(60);
  EXPECT_THAT(b[rocket].linear_velocity, Near(Vec3{0, 6 / kPi, 0}, 2e-3F));
}

}  // namespace
}  // namespace taut::testing
