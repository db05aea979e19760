// What each joint holds, and what it leaves free.
#include <cmath>

#include "gtest/gtest.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

const WorldSettings kWeightless = {.gravity = {}, .allow_sleep = false};
constexpr float kDegree = kPi / 180;

BodyId SpinningCube(Builder& b, const Vec3& spin, const Quat& rotation = {}) {
  return b.Add({.properties = {.shape = b.Cube(), .mass = 6},
                .rotation = rotation,
                .angular_velocity = spin});
}

TEST(Joint, PendulumHasThePeriodOfItsMomentOfInertia) {
  Builder b({.allow_sleep = false});
  const BodyId bob = b.Dynamic(b.Sphere(0.5F), {0, -2, 0}, {0.1F, 0, 0});
  b.Join(kWorldBody, bob, BallSocketDef{});
  std::vector<double> crossings;
  for (int tick = 1; tick <= 1200; ++tick) {
    const double before = b[bob].position.x;
    b.Step();
    const double after = b[bob].position.x;
    if (before < 0 && after >= 0) crossings.push_back((tick - after / (after - before)) / 60);
  }
  ASSERT_GE(crossings.size(), 5);
  EXPECT_NEAR((crossings[4] - crossings[0]) / 4, 2 * kPi * std::sqrt((4 + 0.1) / (2 * kGravity)),
              2e-3);
}

TEST(Joint, WideSwingKeepsItsEnergy) {
  Builder b;
  const BodyId bob = b.Dynamic(b.Sphere(0.2F), {1, 0, 0});
  b.Join(kWorldBody, bob, BallSocketDef{});
  b.Step(500);
  double highest = -1;
  for (int tick = 0; tick < 100; ++tick) {
    b.Step();
    highest = std::max(highest, b[bob].position.y);
  }
  EXPECT_NEAR(highest, 0, 0.03);
}

TEST(Joint, FreePairKeepsItsMomentum) {
  Builder b(kWeightless);
  const ShapeId rod = b.Box(0.5F, 0.1F, 0.2F);
  const BodyId first = b.Dynamic(rod, {-0.5, 0, 0}, {1, 2, 0});
  const BodyId second = b.Dynamic(rod, {0.5, 0, 0}, {0, -1, 3});
  b.Join(first, second, BallSocketDef{});
  b.Step(300);
  EXPECT_THAT(b[first].linear_velocity + b[second].linear_velocity, Near(Vec3{1, 1, 3}, 1e-3));
  EXPECT_LT(b.MeanGap(), 1e-3);
}

TEST(Joint, UnbalancedRotorsAndTumblingWeldsNeverGainEnergy) {
  Random random(3);
  for (int trial = 0; trial < 12; ++trial) {
    Builder b(kWeightless);
    const BodyProperties bar = {.shape = b.Box(1, 0.05F, 0.1F)};
    if (trial % 2 == 0) {
      const BodyId rotor = b.Add({.properties = bar,
                                  .rotation = FromRotationVector(random.Within(0.4F)),
                                  .angular_velocity = {0, 30, 0}});
      b.Join(kWorldBody, rotor, HingeDef{{}, {0, 1, 0}});
    } else {
      const Vec3 spin = random.Within(8);
      const BodyId first = b.Add({.properties = bar, .angular_velocity = spin});
      const BodyId second = b.Add({.properties = bar,
                                   .position = {1, 1, 0},
                                   .rotation = FromRotationVector({0, 0, kPi / 2}),
                                   .linear_velocity = Cross(spin, {1, 1, 0}),
                                   .angular_velocity = spin});
      b.Join(first, second, WeldDef{{1, 0, 0}});
    }
    const float start = b.Energy();
    for (int second = 0; second < 10; ++second) {
      b.Step(60);
      ASSERT_LT(b.Energy(), 1.02 * start) << trial;
    }
    EXPECT_GT(b.Energy(), 0.3 * start) << trial;
  }
}

TEST(Joint, SagFollowsTauAndDampingAndShrinksWithTheMultiplier) {
  Builder b({.tau = 0.01F, .damping = 0.8F, .allow_sleep = false});
  const GroupId group = Must(b.world.CreateGroup({.name = "hero"}));
  b.Join(kWorldBody, b.Dynamic(b.Cube(), {}), BallSocketDef{}, group);
  const double sag = (1 - 0.8) / 0.01 * kGravity / (240 * 240);
  b.Step(300);
  EXPECT_NEAR(b.MeanGap(), sag, 0.01 * sag);
  Must(b.world.UpdateGroup({.id = group, .multiplier = 8}));
  b.Step(300);
  EXPECT_NEAR(b.MeanGap(), sag / 8, 0.01 * sag);
}

TEST(Joint, MultiplierTightensItsOwnChainAndLeavesOthersAlone) {
  const auto run = [](int multiplier) {
    Builder b({.tolerance = 0});
    const GroupId group = Must(b.world.CreateGroup({.multiplier = multiplier}));
    b.Update(AddChain(b, 10, {}, group), [](BodyProperties& last) { last.mass = 300; });
    b.Step(70);
    const float gap = b.MeanGap();
    const BodyId other = AddChain(b, 10, {0, 0, 5});
    b.Step(60);
    return std::pair(gap, b[other]);
  };
  const auto [plain_gap, plain_other] = run(1);
  const auto [boosted_gap, boosted_other] = run(16);
  EXPECT_LT(boosted_gap, plain_gap / 8);
  EXPECT_EQ(boosted_other, plain_other);
}

TEST(Joint, HingeKeepsOnlyTheSpinAboutItsAxis) {
  Random random(1);
  for (int trial = 0; trial < 20; ++trial) {
    Builder b(kWeightless);
    const Vec3 axis = trial == 0 ? Vec3{-1, 0, 0} : Normalized(random.Within(1));
    const Vec3 spin = random.Within(3);
    const BodyId cube = SpinningCube(b, spin, random.Rotation());
    b.Join(kWorldBody, cube, HingeDef{{}, 3 * axis});
    b.Step(60);
    EXPECT_THAT(b[cube].angular_velocity, Near(Dot(spin, axis) * axis, 5e-3));
  }
}

TEST(Joint, HingeStopsAtItsLimitsWithoutPassingThem) {
  for (const Limit range : {Limit{-179, 179}, {-180, 30}, {0, 270}, {-5, 5}}) {
    for (const float spin : {3.0F, -3.0F, 30.0F, -30.0F}) {
      Builder b(kWeightless);
      const BodyId cube = SpinningCube(b, {0, 0, spin});
      b.Join(kWorldBody, cube,
             HingeDef{{}, {0, 0, 1}, Limit{range.min * kDegree, range.max * kDegree}});
      float angle = 0;
      for (int tick = 0; tick < 120; ++tick) {
        const Quat before = b[cube].rotation;
        b.Step();
        angle += ToRotationVector(b[cube].rotation * Conjugate(before)).z / kDegree;
        ASSERT_NEAR(angle, Clamp(angle, range.min, range.max), 0.5);
      }
      EXPECT_NEAR(angle, spin > 0 ? range.max : range.min, 0.5);
    }
  }
}

TEST(Joint, HingeAngleIsOfBRelativeToA) {
  Builder b(kWeightless);
  const BodyId cube = SpinningCube(b, {0, 0, -2});
  b.Join(cube, kWorldBody, HingeDef{{}, {0, 0, 1}, Limit{0, 1}});
  b.Step(60);
  EXPECT_NEAR(ToRotationVector(b[cube].rotation).z, -1, 0.01);
}

TEST(Joint, LimitsCanChange) {
  Builder b(kWeightless);
  const BodyId cube = SpinningCube(b, {});
  ConstraintDef def =
      Must(b.world.GetConstraint(b.Join(kWorldBody, cube, HingeDef{{}, {0, 1, 0}})));
  std::get<HingeDef>(def.joint).limit = Limit{0.5F, 0.6F};
  Must(b.world.UpdateConstraint(def));
  b.Step(60);
  EXPECT_NEAR(ToRotationVector(b[cube].rotation).y, 0.5, 0.01);
}

TEST(Joint, WeldedPairTurnsAsOneBody) {
  Builder b(kWeightless);
  const BodyProperties cube = {.shape = b.Cube(), .mass = 6};
  const BodyId left =
      b.Add({.properties = cube, .position = {-0.5, 0, 0}, .linear_velocity = {0, -1, 0}});
  const BodyId right =
      b.Add({.properties = cube, .position = {0.5, 0, 0}, .linear_velocity = {0, 1, 0}});
  b.Join(left, right, WeldDef{});
  b.Step(120);
  // L = 6, and I = 2 (1 + 6 / 4).
  EXPECT_THAT(b[left].angular_velocity, Near(Vec3{0, 0, 1.2F}, 0.01));
  EXPECT_THAT(ToRotationVector(b[right].rotation * Conjugate(b[left].rotation)),
              Near(Vec3{}, 1e-3));
}

TEST(Joint, RagdollSwingsToItsConeInEveryDirection) {
  for (const float cone : {0.0F, 0.3F, 1.5F, 2.6F}) {
    for (const float heading : {0.0F, 1.0F, 2.5F, 4.0F}) {
      Builder b(kWeightless);
      const BodyId cube = SpinningCube(b, 4 * Vec3{std::cos(heading), 0, std::sin(heading)});
      b.Join(kWorldBody, cube, RagdollDef{{}, {0, 1, 0}, cone, Limit{-0.2F, 0.2F}});
      b.Step(90);
      EXPECT_NEAR(std::acos(Min(Rotate(b[cube].rotation, {0, 1, 0}).y, 1)), cone, 0.5 * kDegree);
    }
  }
}

TEST(Joint, RagdollTwistsToItsLimitOrFreely) {
  Builder limited(kWeightless);
  const BodyId cube = SpinningCube(limited, {0, 2, 0});
  limited.Join(kWorldBody, cube, RagdollDef{{}, {0, 1, 0}, 1, Limit{-0.1F, 0.7F}});
  limited.Step(60);
  EXPECT_THAT(ToRotationVector(limited[cube].rotation), Near(Vec3{0, 0.7F, 0}, 0.5 * kDegree));

  Builder free(kWeightless);
  free.Join(kWorldBody, SpinningCube(free, {0, 2, 0}), RagdollDef{{}, {0, 1, 0}, 1});
  free.Step(300);
  EXPECT_THAT(free[cube].angular_velocity, Near(Vec3{0, 2, 0}, 1e-3));
}

TEST(Joint, AnchorStaysPutWhenTheCenterOfMassMoves) {
  Builder b;
  const BodyId bob = b.Dynamic(b.Cube(0.2F), {0.5, 0, 0});
  b.Join(kWorldBody, bob, HingeDef{{}, {0, 0, 1}});
  b.Step(10);
  b.Update(bob, [](BodyProperties& p) { p.center_of_mass = Vec3{0.3F, 0, 0}; });
  for (int tick = 0; tick < 120; ++tick) {
    b.Step();
    ASSERT_LT(b.MeanGap(), 1e-3);
  }
}

// With sleep off, so that a sway that grows has time to show.
TEST(Joint, WeldedMastComesToRest) {
  Builder b({.allow_sleep = false});
  BodyId top = kWorldBody;
  for (int level = 0; level < 10; ++level) {
    const BodyId next = b.Dynamic(b.Cube(), {0.01 * level, level + 0.5, 0});
    b.Join(top, next, WeldDef{{0, 1.0 * level, 0}});
    top = next;
  }
  b.Step(3600);
  for (int tick = 0; tick < 120; ++tick) {
    b.Step();
    ASSERT_LT(Length(b[top].linear_velocity), 5e-3);
  }
}

}  // namespace
}  // namespace taut::testing
