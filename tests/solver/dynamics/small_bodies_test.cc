// Small, thin and slow things.
#include <cmath>
#include <vector>

#include "gmock/gmock.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

TEST(SmallBodies, NoForcePressesOneIntoTheGround) {
  for (const float half : {0.001F, 0.005F, 0.5F}) {
    Builder scene;
    scene.Floor();
    const BodyId plate = scene.Add(
        {.properties = {.shape = scene.Box(12 * half, half, 12 * half), .gravity_scale = 100},
         .position = {0, half, 0}});
    scene.Step(60);
    EXPECT_GT(scene[plate].position.y, half - Min(0.2F * half, 0.003F) - 1e-4) << half;
  }
}

TEST(SmallBodies, StackAsLargeOnesDo) {
  struct Stack {
    Vec3 half;
    int count;
  };
  for (const auto& [half, count] : std::vector<Stack>{{Splat(0.5F), 15},
                                                      {Splat(0.2F), 15},
                                                      {Splat(0.05F), 15},
                                                      {Splat(0.01F), 10},
                                                      {Splat(0.005F), 15},
                                                      {{1, 0.0125F, 0.1F}, 20},
                                                      {{0.11F, 0.015F, 0.08F}, 20},
                                                      {{0.04F, 0.002F, 0.03F}, 12}}) {
    SCOPED_TRACE(half.y);
    Builder scene;
    scene.Floor();
    const ShapeId shape = scene.Add(BoxDef{half});
    BodyId top = 0;
    for (int i = 0; i < count; ++i) {
      const double aside = 0.02 * half.y;
      top = scene.Dynamic(
          shape, {aside * std::cos(2.4 * i), half.y * (2.0 * i + 1), aside * std::sin(2.4 * i)});
    }
    scene.Step(600);
    const float height = half.y * static_cast<float>(2 * count - 1);
    EXPECT_THAT(scene[top].position, Near(Position{0, height, 0}, 0.012F * height));
    EXPECT_EQ(scene[top].activity, Activity::kAsleep);
  }
}

TEST(SmallBodies, AStackHasTheSameBitsBesideOthers) {
  const auto top_of_stack = [](bool crowded) {
    Builder scene;
    scene.Floor();
    BodyId top = 0;
    for (int i = 0; i < 8; ++i)
      top = scene.Dynamic(scene.Cube(0.01F), {0.001 * i, 0.01 + 0.02 * i, 0});
    for (int i = 0; crowded && i < 40; ++i) {
      scene.Add({.properties = {.shape = scene.Cube(), .restitution = 0.5F},
                 .position = {5 + 0.1 * (i % 3), 1.0 + 1.1 * i, 0},
                 .angular_velocity = {3, 0, 1}});
    }
    scene.Step(25);
    return scene[top];
  };
  EXPECT_EQ(top_of_stack(false), top_of_stack(true));
}

TEST(SlowBodies, StayAwakeWhileTheyAccelerate) {
  for (const float slope : {0.001F, 0.005F}) {
    // It also starts uphill, and must not sleep as it turns round.
    for (const float start : {0.0F, -0.03F}) {
      Builder scene({.gravity = {slope * kGravity, -kGravity, 0}});
      scene.Floor();
      const BodyId ball = scene.Add({.properties = {.shape = scene.Sphere(0.2F)},
                                     .position = {0, 0.2, 0},
                                     .linear_velocity = {start, 0, 0},
                                     .angular_velocity = {0, 0, -start / 0.2F}});
      scene.Step(1200);
      EXPECT_NEAR(scene[ball].linear_velocity.x, start + 20 * slope * kGravity * 5 / 7, 2e-3F)
          << slope << " " << start;
    }
  }
  Builder asteroid({.gravity = {0, -0.005F, 0}});
  const BodyId rock = asteroid.Dynamic(asteroid.Cube(), {});
  asteroid.Step(600);
  EXPECT_NEAR(asteroid[rock].position.y, -0.25, 1e-3);
}

}  // namespace
}  // namespace taut::testing
