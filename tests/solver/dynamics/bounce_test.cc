// Impacts with restitution.
#include <cmath>
#include <cstdlib>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

BodyId AddBall(Builder& scene, float radius, const Position& at, const Vec3& velocity,
               float restitution, float friction = 0) {
  return scene.Add({.properties = {.shape = scene.Sphere(radius),
                                   .mass = 1,
                                   .friction = friction,
                                   .restitution = restitution},
                    .position = at,
                    .linear_velocity = velocity});
}

// The highest that the body gets after it first turns upwards.
double Rebound(Builder& scene, BodyId body, int ticks) {
  double top = -kInfinity;
  for (int tick = 0; tick < ticks; ++tick) {
    scene.Step();
    if (top > -kInfinity || scene[body].linear_velocity.y > 0)
      top = std::max(top, scene[body].position.y);
  }
  return top;
}

TEST(Bounce, FrictionActsThroughTheWholeImpact) {
  for (int phase = 0; phase < 12; ++phase) {
    for (const float friction : {0.1F, 0.25F, 1.0F}) {
      Builder scene({.gravity = {}});
      scene.Update(scene.Floor(), [&](BodyProperties& p) { p.friction = friction; });
      const BodyId ball =
          AddBall(scene, 0.1F, {0, 0.2 + phase * 4.0 / 720, 0}, {9, -4, 0}, 0.7F, friction);
      scene.Step(8);
      // It slides throughout, or until it rolls at 5/7 of its speed.
      const float along = std::max(9 - friction * 1.7F * 4, 9 * 5 / 7.0F);
      EXPECT_THAT(scene[ball].linear_velocity, Near(Vec3{along, 2.8F, 0}, 0.01F))
          << phase << " " << friction;
    }
  }
}

TEST(Bounce, TumblingShapesKeepTheirEnergy) {
  const std::vector<ShapeDef> shapes = {
      CylinderDef{0.3F, 0.4F}, BoxDef{{0.5F, 0.3F, 0.2F}}, CapsuleDef{0.2F, 0.4F},
      CompoundDef{{{SphereDef{0.2F}, {0.4F, 0, 0}}, {BoxDef{{0.2F, 0.1F, 0.3F}}, {-0.2F, 0, 0}}}}};
  Random random(3);
  for (const ShapeDef& shape : shapes) {
    for (int trial = 0; trial < 5; ++trial) {
      Builder scene;
      scene.Floor();
      scene.Add({.properties = {.shape = scene.Add(shape),
                                .mass = 1,
                                .center_of_mass = Vec3{},
                                .friction = 0,
                                .restitution = 1},
                 .position = {0, 3, 0},
                 .rotation = random.Rotation()});
      float least = kInfinity, most = 0;
      for (int look = 0; look < 60; ++look) {
        scene.Step(30);
        least = std::min(least, scene.Energy() / (3 * kGravity));
        most = std::max(most, scene.Energy() / (3 * kGravity));
      }
      EXPECT_LT(most, 1.02F) << shape.index();
      EXPECT_GT(least, 0.9F) << shape.index();
    }
  }
}

TEST(Bounce, ARowOfBallsPassesAnImpactOn) {
  for (const float gap : {0.0F, 1e-3F}) {
    Builder scene({.gravity = {}});
    std::vector<BodyId> balls = {AddBall(scene, 0.1F, {-1, 0, 0}, {2.3F, 0, 0}, 1)};
    for (int i = 0; i < 8; ++i)
      balls.push_back(AddBall(scene, 0.1F, {i * (0.2 + gap), 0, 0}, {}, 1));
    scene.Step(30);
    for (const BodyId ball : balls) {
      EXPECT_THAT(scene[ball].linear_velocity,
                  Near(Vec3{ball == balls.back() ? 2.3F : 0, 0, 0}, 2e-3F))
          << gap;
    }
  }
}

TEST(Bounce, ACradleSwingsItsLastBall) {
  Builder scene;
  std::vector<BodyId> balls;
  for (int i = 0; i < 5; ++i) {
    balls.push_back(AddBall(scene, 0.05F, {0.1 * i, 0, 0}, {i == 0 ? 1.5F : 0, 0, 0}, 1));
    scene.Join(0, balls.back(), DistanceLimitDef{{0.1 * i, 1, 0}, Position{0.1 * i, 0, 0}});
  }
  EXPECT_NEAR(Rebound(scene, balls[4], 40), 1.5 * 1.5 / (2 * kGravity), 0.004);
  for (int i = 0; i < 4; ++i) EXPECT_LT(Length(scene[balls[i]].linear_velocity), 0.02F);
}

// Momentum and energy leave the cue ball with -1/5 of its speed.
TEST(Bounce, TwoBallsThatAreHitAtOnceLeaveAlike) {
  Builder scene({.gravity = {}});
  const BodyId cue = AddBall(scene, 0.1F, {-1, 0, 0}, {5, 0, 0}, 1);
  const BodyId left = AddBall(scene, 0.1F, {0, 0, 0.1}, {}, 1);
  const BodyId right = AddBall(scene, 0.1F, {0, 0, -0.1}, {}, 1);
  scene.Step(20);
  EXPECT_THAT(scene[cue].linear_velocity, Near(Vec3{-1, 0, 0}, 0.02F));
  EXPECT_THAT(scene[left].linear_velocity, Near(Vec3{3, 0, std::sqrt(3.0F)}, 0.02F));
  EXPECT_THAT(scene[right].linear_velocity, Near(Vec3{3, 0, -std::sqrt(3.0F)}, 0.02F));
}

TEST(Bounce, ABreakKeepsItsEnergyAndMomentum) {
  constexpr float kRadius = 0.028575F;
  for (const float gap : {0.0F, 1e-4F, 5e-4F, 0.01F, 0.04F}) {
    Builder scene({.gravity = {}});
    const float pitch = 2 * kRadius + gap;
    for (int row = 0; row < 5; ++row) {
      for (int i = 0; i <= row; ++i)
        AddBall(scene, kRadius, {row * pitch * std::sqrt(0.75), 0, (i - row / 2.0) * pitch}, {}, 1);
    }
    AddBall(scene, kRadius, {-0.5, 0, 0.002}, {10, 0, 0}, 1);
    scene.Step(30);
    Vec3 momentum;
    for (const BodyState& ball : scene.world.BodyStates()) momentum += ball.linear_velocity;
    EXPECT_NEAR(scene.Energy(), 50, 1) << gap;
    EXPECT_THAT(momentum, Near(Vec3{10, 0, 0}, 1e-3F)) << gap;
  }
}

TEST(Bounce, ABallThatIsHitFindsTheNextInTheSameTick) {
  for (int phase = 0; phase < 8; ++phase) {
    Builder scene({.gravity = {}});
    AddBall(scene, 0.03F, {-0.5 - 0.04 * phase, 0, 0}, {20, 0, 0}, 1);
    AddBall(scene, 0.03F, {}, {}, 1);
    const BodyId last = AddBall(scene, 0.03F, {0.15, 0, 0}, {}, 1);
    scene.Step(6);
    EXPECT_THAT(scene[last].linear_velocity, Near(Vec3{20, 0, 0}, 0.01F)) << phase;
  }
}

TEST(Bounce, ASupportedBodyIsAsGoodAsTheGround) {
  for (const float mass : {0.02F, 0.3F, 5.0F}) {
    for (const float own_restitution : {0.0F, 0.8F}) {
      for (const bool welded : {false, true}) {
        Builder scene;
        if (!welded) scene.Floor();
        const BodyId board = scene.Add({.properties = {.shape = scene.Box(0.3F, 0.01F, 0.3F),
                                                       .mass = mass,
                                                       .restitution = own_restitution},
                                        .position = {0, 0.01, 0}});
        if (welded) scene.Join(0, board, WeldDef{{0, 0.01, 0}});
        const BodyId ball = AddBall(scene, 0.12F, {0.05, 1.14, 0}, {}, 0.8F, 0.6F);
        EXPECT_NEAR(Rebound(scene, ball, 65) - 0.14, 0.64, 0.02)
            << mass << " " << own_restitution << " " << welded;
      }
    }
  }
}

TEST(Bounce, LightSupportsReturnAllOfAHeavyBallsHeight) {
  for (const float mass : {1.0F, 100.0F, 10000.0F}) {
    for (const int boards : {3, 6}) {
      Builder scene;
      scene.Floor();
      for (int i = 0; i < boards; ++i) {
        scene.Add({.properties = {.shape = scene.Box(0.5F, 0.1F, 0.5F), .mass = 1},
                   .position = {0, 0.1 + 0.2 * i, 0}});
      }
      const double rest = 0.3 + 0.2 * boards;
      const BodyId ball =
          scene.Add({.properties = {.shape = scene.Sphere(0.3F), .mass = mass, .restitution = 1},
                     .position = {0, rest + 2, 0}});
      scene.Step(42);
      EXPECT_NEAR(Rebound(scene, ball, 45) - rest, 2, 0.02) << mass << " " << boards;
    }
  }
}

// On a lift, all is as it is on the ground.
TEST(Bounce, LooseRubbleDoesNotThrowABoulderBack) {
  constexpr float kSpeed = 6, kHalfWidth = 1.7F;
  for (const auto& [seed, rise] :
       {std::pair(3, 0.0F), {8, 0.0F}, {11, 0.0F}, {34, 0.0F}, {3, 3.0F}}) {
    Builder scene;
    const auto add_fixed = [&, rise = rise](ShapeId shape, const Position& at) {
      scene.Add({.properties = {.shape = shape,
                                .motion = rise > 0 ? Motion::kKinematic : Motion::kStatic},
                 .position = at,
                 .linear_velocity = {0, rise, 0}});
    };
    add_fixed(scene.Box(5, 1, 5), {0, -1, 0});
    for (const float side : {-kHalfWidth, kHalfWidth}) {
      add_fixed(scene.Box(0.5F, 4, 5), {side, 0, 0});
      add_fixed(scene.Box(5, 4, 0.5F), {0, 0, side});
    }
    Random random(seed);
    const ShapeId brick = scene.Box(0.2F, 0.1F, 0.2F);
    for (int i = 0; i < 150; ++i) {
      const auto [layer, place] = std::div(i, 25);
      const auto [row, column] = std::div(place, 5);
      scene.Add({.properties = {.shape = brick, .mass = 1},
                 .position = {0.44 * (column - 2), 0.3 + 0.45 * layer, 0.44 * (row - 2)},
                 .rotation = FromRotationVector(random.Within(0.4F)),
                 .linear_velocity = {0, rise, 0}});
    }
    scene.Step(150);
    double top = 0;
    for (const BodyState& body : scene.world.BodyStates()) top = std::max(top, body.position.y);
    const BodyId boulder = scene.Add({.properties = {.shape = scene.Sphere(0.3F), .mass = 1000},
                                      .position = {0.02, top + 0.5, 0.03},
                                      .linear_velocity = {0, rise - kSpeed, 0}});
    for (int tick = 0; tick < 40; ++tick) {
      scene.Step();
      ASSERT_LT(scene[boulder].linear_velocity.y - rise, kSpeed / 5) << seed << " " << rise;
    }
  }
}

TEST(Bounce, AWallOfLightBricksIsNoTrampoline) {
  constexpr float kSpeed = 6;
  for (const float mass : {0.5F, 1.0F, 2.0F, 10.0F, 100.0F, 1000.0F}) {
    for (const int layers : {2, 6}) {
      Builder scene;
      scene.Floor();
      const ShapeId brick = scene.Box(0.2F, 0.1F, 0.2F);
      for (int layer = 0; layer < layers; ++layer) {
        const int side = 5 - layer % 2;
        for (int i = 0; i < side * side; ++i) {
          const auto [row, column] = std::div(i, side);
          scene.Add({.properties = {.shape = brick, .mass = 1},
                     .position = {0.4 * column - 0.2 * (side - 1), 0.1 + 0.2 * layer,
                                  0.4 * row - 0.2 * (side - 1)}});
        }
      }
      scene.Step(20);
      const double rest = 0.3 + 0.2 * layers;
      const BodyId boulder = scene.Add({.properties = {.shape = scene.Sphere(0.3F), .mass = mass},
                                        .position = {0.02, rest + 0.1, 0.03},
                                        .linear_velocity = {0, -kSpeed, 0}});
      for (int tick = 0; tick < 40; ++tick) {
        scene.Step();
        ASSERT_LT(scene[boulder].linear_velocity.y, 0.07F * kSpeed) << mass << " " << layers;
        ASSERT_GT(scene[boulder].position.y, rest - 0.04) << mass << " " << layers;
      }
    }
  }
}

TEST(Bounce, ASlowOrShallowHitBouncesUnlessAThresholdIsSet) {
  for (const float threshold : {kAutomaticThreshold, 1.0F}) {
    for (const float speed : {0.05F, 0.3F, 0.9F, 1.1F}) {
      // Gravity acts along the wall.
      Builder scene({.restitution_threshold = threshold});
      scene.Static(scene.Box(1, 100, 100), {-1, 0, 0});
      const BodyId ball = AddBall(scene, 0.05F, {0.05 + speed / 4, 0, 0}, {-speed, 0, 5}, 0.9F);
      scene.Step(30);
      EXPECT_NEAR(scene[ball].linear_velocity.x, speed > threshold ? 0.9F * speed : 0, 2e-3F)
          << speed;
    }
  }
}

TEST(Bounce, ElasticBodiesRestAndSleep) {
  for (const float threshold : {kAutomaticThreshold, 0.0F}) {
    Builder scene({.restitution_threshold = threshold});
    scene.Floor();
    for (int i = 0; i < 4; ++i)
      scene.Add({.properties = {.shape = scene.Cube(), .restitution = 0.9F},
                 .position = {0, 0.5 + i, 0}});
    AddBall(scene, 0.1F, {3, 0.1, 0}, {}, 1);
    AddBall(scene, 0.1F, {5, 0.6, 0}, {}, 0.7F);
    scene.Step(300);
    for (const BodyState& body : scene.world.BodyStates())
      EXPECT_EQ(body.activity, Activity::kAsleep) << threshold << " " << body.position.x;
  }
}

}  // namespace
}  // namespace taut::testing
