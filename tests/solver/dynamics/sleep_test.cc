
#include "gtest/gtest.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

std::vector<BodyId> AddStack(Builder& b, int height, bool asleep, double x = 0) {
  const ShapeId cube = b.Cube();
  std::vector<BodyId> stack(height);
  for (int level = 0; level < height; ++level) {
    stack[level] =
        b.Add({.properties = {.shape = cube}, .position = {x, level + 0.5, 0}, .asleep = asleep});
  }
  return stack;
}

TEST(Sleep, RestingWorldSleepsAndThenNothingChanges) {
  Builder b;
  b.Floor();
  const std::vector<BodyId> stack = AddStack(b, 3, false);
  b.Step(90);
  for (const BodyId id : stack) EXPECT_EQ(b[id].activity, Activity::kAsleep);
  const uint64_t hash = b.world.hash();
  Changes changes;
  b.world.Step(&changes);
  EXPECT_EQ(b.world.hash(), hash);
  EXPECT_TRUE(changes.bodies.empty());
  EXPECT_EQ(b.world.stats().awake_bodies + b.world.stats().pairs, 0);
}

TEST(Sleep, HitWakesTheWholeIslandAtOnceAndNoOther) {
  for (const bool created_asleep : {false, true}) {
    Builder b;
    b.Floor();
    const std::vector<BodyId> near = AddStack(b, 5, created_asleep);
    const std::vector<BodyId> far = AddStack(b, 5, created_asleep, 10);
    b.Step(120);
    b.Dynamic(b.Sphere(0.2F), {0, 5.25, 0}, {0, -5, 0});
    b.Step();
    for (const BodyId id : near) EXPECT_EQ(b[id].activity, Activity::kAwake);
    for (const BodyId id : far) EXPECT_EQ(b[id].activity, Activity::kAsleep);
  }
}

TEST(Sleep, OneRestlessBodyKeepsItsIslandAwake) {
  Builder b;
  b.Floor();
  const std::vector<BodyId> stack = AddStack(b, 3, false);
  b.Update(stack[2], [](BodyProperties& top) { top.allow_sleep = false; });
  b.Step(120);
  EXPECT_EQ(b[stack[0]].activity, Activity::kAwake);
}

using Removal = void (*)(Builder&, BodyId shelf);

void ExpectFallAfter(Removal remove, bool created_asleep, int ticks_before) {
  Builder b;
  const BodyId shelf = b.Static(b.Box(2, 0.1F, 2), {0, -0.1, 0});
  const std::vector<BodyId> stack = AddStack(b, 3, created_asleep);
  b.Step(ticks_before);
  ASSERT_EQ(b[stack[0]].activity, Activity::kAsleep);
  remove(b, shelf);
  b.Step(30);
  for (int level = 0; level < 3; ++level) {
    EXPECT_NEAR(level + 0.5 - b[stack[level]].position.y, 1.245, 0.035);
  }
}

TEST(Sleep, SleepersFallWhenTheirSupportGoes) {
  const std::vector<Removal> removals = {
      [](Builder& b, BodyId shelf) { Must(b.world.DeleteBody(shelf)); },
      [](Builder& b, BodyId shelf) {
        Must(b.world.Teleport(shelf, {50, 0, 0}, {}));
      },
      [](Builder& b, BodyId shelf) { b.Update(shelf, [](BodyProperties& p) { p.mask = 0; }); },
      [](Builder& b, BodyId shelf) { b.Update(shelf, [](BodyProperties& p) { p.shape = 0; }); },
      [](Builder& b, BodyId shelf) {
        b.Update(shelf, [](BodyProperties& p) { p.motion = Motion::kDynamic; });
      }};
  for (size_t i = 0; i < removals.size(); ++i) {
    SCOPED_TRACE(i);
    ExpectFallAfter(removals[i], false, 90);
    ExpectFallAfter(removals[i], true, 5);
    ExpectFallAfter(removals[i], true, 0);
  }
}

TEST(Sleep, SlowPlatformCarriesASleepingBox) {
  Builder b;
  const BodyId platform =
      b.Add({.properties = {.shape = b.Box(2, 0.5F, 2), .motion = Motion::kKinematic},
             .position = {0, -0.5, 0}});
  const BodyId box = AddStack(b, 1, false)[0];
  b.Step(90);
  ASSERT_EQ(b[box].activity, Activity::kAsleep);
  Must(b.world.SetVelocity(platform, {0.005F, 0, 0}, {}));
  b.Step(1200);
  EXPECT_NEAR(b[platform].position.x, 0.1, 1e-5);
  EXPECT_NEAR(b[box].position.x, 0.1, 2e-3);
}

TEST(Sleep, RepeatingAPlatformsTargetLetsItsLoadSleep) {
  Builder b;
  const BodyId platform =
      b.Add({.properties = {.shape = b.Box(2, 0.5F, 2), .motion = Motion::kKinematic},
             .position = {0, -0.51, 0}});
  const BodyId box = AddStack(b, 1, false)[0];
  for (int tick = 0; tick < 90; ++tick) {
    Must(b.world.SetKinematicTarget(platform, {0, -0.5, 0}, {}));
    b.Step();
  }
  EXPECT_EQ(b[box].activity, Activity::kAsleep);
}

TEST(Sleep, MovingAnchorLiftsASleepingBob) {
  Builder b;
  const BodyId anchor = b.Add({.properties = {.motion = Motion::kKinematic}});
  const BodyId bob =
      b.Add({.properties = {.shape = b.Sphere(0.2F)}, .position = {0, -1, 0}, .asleep = true});
  b.Join(anchor, bob, BallSocketDef{});
  b.Step(10);
  ASSERT_EQ(b[bob].activity, Activity::kAsleep);
  for (int tick = 1; tick <= 60; ++tick) {
    Must(b.world.SetKinematicTarget(anchor, {0, tick / 60.0, 0}, {}));
    b.Step();
  }
  EXPECT_NEAR(b[bob].position.y, 0, 0.01);
}

TEST(Sleep, WallPutThroughASleeperWakesIt) {
  Builder b;
  b.Floor();
  const BodyId box = AddStack(b, 1, true)[0];
  b.Step(5);
  b.Static(b.Cube(), {0.8, 0.5, 0});
  b.Step(60);
  EXPECT_NEAR(b[box].position.x, -0.2, 0.01);
}

TEST(Sleep, NewGravityWakesEverything) {
  Builder b({.gravity = {}});
  const BodyId box = AddStack(b, 1, true)[0];
  b.Step();
  Must(b.world.SetSettings({}));
  b.Step(60);
  EXPECT_NEAR(b[box].linear_velocity.y, -kGravity, 1e-3);
}

TEST(Sleep, HeapOfPuppetsComesToRest) {
  for (int count = 3; count < 9; ++count) {
    Builder b;
    b.Floor();
    AddPuppets(b, count, 1, {0, 0.3, 0});
    // Joints have no friction, so a head that hangs free would nod for ever.
    for (const BodyId id : b.world.BodyIds()) {
      b.Update(id, [](BodyProperties& p) { p.linear_damping = p.angular_damping = 1; });
    }
    b.Step(900);
    EXPECT_EQ(b.world.stats().awake_bodies, 0) << count;
    EXPECT_LT(b.MeanGap(), 1e-3);
  }
}

}  // namespace
}  // namespace taut::testing
