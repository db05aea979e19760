// Contacts between bodies that turn far within a tick.
#include <cmath>
#include <vector>

#include "gmock/gmock.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

const Quat kAlongZ = FromRotationVector({kPi / 2, 0, 0});

TEST(Turning, RoundShapesRollLevelAndKeepTheirSpeed) {
  struct Roller {
    ShapeDef shape;
    float radius, speed;
  };
  const CompoundDef dumbbell = {
      {{CylinderDef{0.05F, 0.01F}, {0, 0.1F, 0}}, {CylinderDef{0.05F, 0.01F}, {0, -0.1F, 0}}}};
  const std::vector<Roller> rollers = {{CylinderDef{0.033F, 0.06F}, 0.033F, 5},
                                       {CylinderDef{0.008F, 0.02F}, 0.008F, 2},
                                       {CylinderDef{0.1F, 0.3F}, 0.1F, 20},
                                       {CylinderDef{0.02F, 0.1F}, 0.02F, 12},
                                       {CylinderDef{0.3F, 0.05F}, 0.3F, 60},
                                       {CapsuleDef{0.033F, 0.06F}, 0.033F, 5},
                                       {CapsuleDef{0.01F, 0.1F}, 0.01F, 9},
                                       {SphereDef{0.01F}, 0.01F, 15},
                                       {dumbbell, 0.05F, 12}};
  for (const double rate : {30, 60, 144}) {
    for (size_t i = 0; i < rollers.size(); ++i) {
      const auto& [shape, radius, speed] = rollers[i];
      SCOPED_TRACE(::testing::Message() << "roller " << i << " at " << rate << " Hz");
      Builder scene({.tick_rate = rate});
      scene.Static(scene.Box(500, 1, 20), {0, -1, 0});
      const BodyId roller = scene.Add({.properties = {.shape = scene.Add(shape)},
                                       .position = {0, radius, 0.3},
                                       .rotation = kAlongZ,
                                       .linear_velocity = {speed, 0, 0},
                                       .angular_velocity = {0, 0, -speed / radius}});
      double hop = 0;
      for (int tick = 0; tick < 5 * rate; ++tick) {
        scene.Step();
        hop = std::max(hop, scene[roller].position.y - radius);
      }
      EXPECT_LT(hop, 1e-3);
      EXPECT_THAT(scene[roller].linear_velocity, Near(Vec3{speed, 0, 0}, 0.02F * speed));
    }
  }
}

// A fast top precesses at m g l / (I w), and its tip rolls, which takes no energy.
TEST(Turning, ATopKeepsItsSpinAndItsLean) {
  for (const float scale : {1.0F, 4.0F}) {
    for (const float spin : {150.0F, 400.0F}) {
      for (const float friction : {0.0F, 0.6F}) {
        SCOPED_TRACE(::testing::Message() << scale << " " << spin << " " << friction);
        Builder scene;
        scene.Floor();
        const CompoundDef shape = {
            {{CylinderDef{0.04F * scale, 0.004F * scale}},
             {CapsuleDef{0.002F * scale, 0.014F * scale}, {0, -0.014F * scale, 0}}}};
        const Quat lean = FromRotationVector({0.17F, 0, 0});
        const BodyId top =
            scene.Add({.properties = {.shape = scene.Add(shape), .friction = friction},
                       .position = {0, 0.0297 * scale, 0},
                       .rotation = lean,
                       .angular_velocity = Rotate(lean, {0, spin, 0})});
        scene.Step(600);
        EXPECT_NEAR(Length(scene[top].angular_velocity), spin, 0.05F * spin);
        EXPECT_GT(Rotate(scene[top].rotation, {0, 1, 0}).y, std::cos(0.35F));
      }
    }
  }
}

TEST(Turning, ARiderKeepsItsPlaceOnATurntable) {
  for (const Motion motion : {Motion::kKinematic, Motion::kDynamic}) {
    for (const auto& [spin, radius] : {std::pair{0.4F, 3.0F}, {1.0F, 2.0F}, {4.0F, 0.12F}}) {
      SCOPED_TRACE(::testing::Message() << static_cast<int>(motion) << " " << spin);
      Builder scene;
      const BodyId table =
          scene.Add({.properties = {.shape = scene.Add(CylinderDef{5, 0.2F}), .motion = motion},
                     .position = {0, -0.2, 0},
                     .angular_velocity = {0, spin, 0}});
      if (motion == Motion::kDynamic) scene.Join(0, table, HingeDef{{0, -0.2, 0}, {0, 1, 0}});
      const float half = radius / 10;
      const BodyId crate = scene.Add({.properties = {.shape = scene.Cube(half)},
                                      .position = {radius, half, 0},
                                      .linear_velocity = {0, 0, -spin * radius},
                                      .angular_velocity = {0, spin, 0}});
      scene.Step(1800);
      EXPECT_THAT(Unrotate(scene[table].rotation, scene[crate].position - Position{}),
                  Near(Vec3{radius, half, 0}, 0.015F * radius));
    }
  }
}

// It touches each along a line, whose two ends must stay on that line whichever way it runs.
TEST(Turning, ALogOnTwoRollersSpinsInPlaceAtAnyHeading) {
  constexpr float kRadius = 0.2F, kSpread = 0.25F, kSpin = 3;
  const float height = std::sqrt(4 * kRadius * kRadius - kSpread * kSpread);
  for (const ShapeDef& def :
       {ShapeDef{CapsuleDef{kRadius, 1}}, ShapeDef{CylinderDef{kRadius, 1}}}) {
    for (const float heading : {0.0F, 0.3F, 1.05F, kPi / 2, 2.4F}) {
      SCOPED_TRACE(::testing::Message() << def.index() << " " << heading);
      Builder scene;
      const ShapeId shape = scene.Add(def);
      const Quat yaw = FromRotationVector({0, heading, 0});
      const Vec3 spin = Rotate(yaw, {0, 0, kSpin});
      for (const float x : {-kSpread, kSpread}) {
        scene.Add({.properties = {.shape = shape, .motion = Motion::kKinematic},
                   .position = Position{} + Rotate(yaw, {x, 0, 0}),
                   .rotation = yaw * kAlongZ,
                   .angular_velocity = spin});
      }
      const Vec3 place = Rotate(yaw, {0, height, 0.3F});
      const BodyId log = scene.Add({.properties = {.shape = shape},
                                    .position = Position{} + place,
                                    .rotation = yaw * kAlongZ});
      scene.Step(300);
      EXPECT_THAT(scene[log].position - Position{}, Near(place, 2e-3F));
      EXPECT_THAT(scene[log].angular_velocity, Near(-spin, 0.01F * kSpin));
    }
  }
}

// With no friction, a ball that is hit at rest leaves along the line from the rod's axis. Both are
// free and the rod's centre is at rest, so where they meet has a closed form.
TEST(Turning, TheEndOfATumblingRodHitsABallAlongTheirTrueNormal) {
  constexpr float kRadius = 0.1F, kHalf = 0.8F, kDistance = 0.95F;
  // The angle at the rod's centre, between its end and the ball, when they touch.
  const float short_of = std::acos((kHalf * kHalf + kDistance * kDistance - 4 * kRadius * kRadius) /
                                   (2 * kHalf * kDistance));
  const Vec3 normal =
      Normalized(Vec3{-kHalf * std::sin(short_of), kDistance - kHalf * std::cos(short_of), 0});
  for (const float spin : {2.0F, 4.5F, 9.0F, 13.0F, 40.0F}) {
    for (int phase = 0; phase < 8; ++phase) {
      SCOPED_TRACE(::testing::Message() << spin << " " << phase);
      Builder scene({.gravity = {}});
      const float behind = 0.6F + 0.031F * static_cast<float>(phase);
      scene.Add({.properties = {.shape = scene.Capsule(kRadius, kHalf), .friction = 0},
                 .rotation = FromRotationVector({0, 0, -behind}),
                 .angular_velocity = {0, 0, spin}});
      const BodyId ball = scene.Add(
          {.properties = {.shape = scene.Sphere(kRadius), .friction = 0, .restitution = 1},
           .position = {0, kDistance, 0}});
      scene.Step(static_cast<int>(72 / spin) + 1);
      EXPECT_THAT(Normalized(scene[ball].linear_velocity), Near(normal, 0.1F));
    }
  }
}

// It leaves square to the bat, at (1 + e) times the bat's speed there.
TEST(Turning, ABatOfAnySpeedHitsABallSquarely) {
  const Quat along_x = FromRotationVector({0, 0, kPi / 2});
  for (const ShapeDef& shape :
       {ShapeDef{BoxDef{{0.03F, 0.9F, 0.03F}}}, ShapeDef{CapsuleDef{0.03F, 0.9F}},
        ShapeDef{CylinderDef{0.03F, 0.9F}}}) {
    for (const float spin : {8.0F, 25.0F, 40.0F, 150.0F}) {
      for (int phase = 0; phase < 6; ++phase) {
        SCOPED_TRACE(::testing::Message() << shape.index() << " " << spin << " " << phase);
        Builder scene({.gravity = {}});
        const float behind = 0.9F + 0.29F * static_cast<float>(phase);
        scene.Add({.properties = {.shape = scene.Add(shape), .motion = Motion::kKinematic},
                   .rotation = FromRotationVector({0, -behind, 0}) * along_x,
                   .angular_velocity = {0, spin, 0}});
        const BodyId ball = scene.Add(
            {.properties = {.shape = scene.Sphere(0.037F), .friction = 0, .restitution = 0.5F},
             .position = {0.7, 0, -0.067}});
        scene.Step(static_cast<int>(behind / spin * 60) + 2);
        EXPECT_THAT(scene[ball].linear_velocity,
                    Near(Vec3{0, 0, -1.5F * 0.7F * spin}, 0.1F * spin));
      }
    }
  }
}

TEST(Turning, ABatMissesABallBeyondItsTip) {
  for (int phase = 0; phase < 8; ++phase) {
    Builder scene({.gravity = {}});
    scene.Add({.properties = {.shape = scene.Box(0.9F, 0.03F, 0.03F), .motion = Motion::kKinematic},
               .rotation = FromRotationVector({0, -1 - 0.1F * static_cast<float>(phase), 0}),
               .angular_velocity = {0, 45, 0}});
    const BodyId ball = scene.Dynamic(scene.Sphere(0.037F), {0.97, 0, 0});
    scene.Step(20);
    EXPECT_EQ(scene[ball].linear_velocity, Vec3{}) << phase;
  }
}

// With one limit for both, a spinning disc slides farther, and stops sliding and spinning at once
// (Farkas et al. 2003).
TEST(Friction, SlidingAndTwistingShareOneLimit) {
  for (const float radius : {0.05F, 0.2F, 1.0F}) {
    Builder scene({.allow_sleep = false});
    scene.Floor();
    const ShapeId disc = scene.Add(CylinderDef{radius, radius / 10});
    const BodyId plain = scene.Dynamic(disc, {0, radius / 10, 0}, {3, 0, 0});
    const BodyId spinning = scene.Add({.properties = {.shape = disc},
                                       .position = {0, radius / 10, 5},
                                       .linear_velocity = {3, 0, 0},
                                       .angular_velocity = {0, 6 / radius, 0}});
    int sliding = 0, twisting = 0;
    for (int tick = 0; tick < 200; ++tick) {
      scene.Step();
      sliding += Length(scene[spinning].linear_velocity) > 0.02F ? 1 : 0;
      twisting += radius * Length(scene[spinning].angular_velocity) > 0.02F ? 1 : 0;
    }
    EXPECT_NEAR(scene[plain].position.x, 9 / (2 * 0.6 * kGravity), 0.02);
    EXPECT_NEAR(scene[spinning].position.x / scene[plain].position.x, 1.96, 0.35) << radius;
    EXPECT_NEAR(sliding, twisting, 6) << radius;
  }
}

}  // namespace
}  // namespace taut::testing
