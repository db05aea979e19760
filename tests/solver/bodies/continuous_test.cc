#include "gtest/gtest.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

constexpr int kOffsets = 20;

BodyId AddBullet(Builder& b, bool continuous, const Position& position, const Vec3& velocity = {}) {
  return b.Add(
      {.properties = {.shape = b.Sphere(0.05F), .mass = 1, .friction = 0, .continuous = continuous},
       .position = position,
       .linear_velocity = velocity});
}

// `passes` runs a scene, and says whether a body went through another.
void ExpectNoPassage(const std::function<bool(bool continuous, double offset)>& passes) {
  for (int i = 0; i < kOffsets; ++i) {
    const double offset = static_cast<double>(i) / kOffsets;
    for (const bool continuous : {false, true})
      EXPECT_FALSE(passes(continuous, offset)) << continuous << " " << offset;
  }
}

TEST(Continuous, SpheresHeadOnAndAtAThinWallNeverChangeSides) {
  for (int i = 0; i < kOffsets; ++i) {
    Builder b({.gravity = {}});
    const BodyId left = AddBullet(b, true, {-4 - i / 6.0, 0, 0}, {100, 0, 0});
    const BodyId right = AddBullet(b, true, {4, 0, 0}, {-100, 0, 0});
    const BodyId shot = AddBullet(b, true, {-4 - i / 6.0, 5, 0}, {200, 0, 0});
    b.Static(b.Box(0.01F, 1, 1), {0, 5, 0});
    for (int tick = 0; tick < 10; ++tick) {
      b.Step();
      ASSERT_LT(b[left].position.x, b[right].position.x);
      ASSERT_LT(b[shot].position.x, 0);
    }
    EXPECT_THAT(b[left].linear_velocity, Near(Vec3{}, 0.01));
  }
}

TEST(Continuous, AStruckBodyHitsASleepingPlateAndSharesItsMomentum) {
  for (const bool flag_on_plate : {false, true}) {
    ExpectNoPassage([&](bool continuous, double offset) {
      Builder b({.gravity = {}});
      const BodyId plate = b.Add({.properties = {.shape = b.Box(0.01F, 1, 1),
                                                 .mass = 3,
                                                 .continuous = continuous && flag_on_plate},
                                  .position = {0.4 + 0.5 * offset, 0, 0},
                                  .asleep = true});
      const BodyId ball = AddBullet(b, continuous && !flag_on_plate, {});
      const BodyId cue = AddBullet(b, false, {-0.3, 0, 0}, {200, 0, 0});
      Must(b.world.SetPairIgnored(cue, plate, true));
      b.Step();
      Must(b.world.DeleteBody(cue));
      b.Step(10);
      if (b[ball].position.x > b[plate].position.x) return true;
      for (const BodyId id : {ball, plate})
        EXPECT_THAT(b[id].linear_velocity, Near(Vec3{100.0F / 4, 0, 0}, 0.25));
      return false;
    });
  }
}

TEST(Continuous, ARicochetHitsAMovingPlate) {
  for (const Motion motion : {Motion::kDynamic, Motion::kKinematic}) {
    ExpectNoPassage([&](bool continuous, double offset) {
      Builder b({.gravity = {}});
      b.Floor();
      const BodyId plate =
          b.Add({.properties = {.shape = b.Box(0.01F, 1, 1), .motion = motion, .mass = 1000},
                 .position = {1 + offset, 1.001, 0},
                 .linear_velocity = {-1, 0, 0}});
      // Its first course passes under the plate.
      const BodyId bullet = AddBullet(b, continuous, {-0.1, 0.15, 0}, {200, -200, 0});
      b.Step(4);
      return b[bullet].position.x > b[plate].position.x;
    });
  }
}

TEST(Continuous, TwoBodiesStruckInTheSameTickMeet) {
  ExpectNoPassage([&](bool continuous, double offset) {
    Builder b({.gravity = {}});
    const BodyId left = AddBullet(b, continuous, {-0.3 - offset, 0, 0});
    const BodyId right = AddBullet(b, false, {0.5, 0, 0});
    // The cues strike askew, so that they themselves meet nothing else.
    const BodyId first = AddBullet(b, false, {-0.3 - offset - 0.11, -0.01, 0}, {200, 200, 0});
    const BodyId second = AddBullet(b, false, {0.61, 0, -0.01}, {-200, 0, 200});
    b.Step();
    for (const BodyId cue : {first, second}) Must(b.world.DeleteBody(cue));
    const Vec3 momentum = b[left].linear_velocity + b[right].linear_velocity;
    b.Step(3);
    EXPECT_THAT(b[left].linear_velocity + b[right].linear_velocity, Near(momentum, 0.01));
    return b[left].linear_velocity.x > b[right].linear_velocity.x + 50;
  });
}

TEST(Continuous, AKinematicBatThatTurnsTwoRadiansInATickHitsTheBall) {
  ExpectNoPassage([&](bool continuous, double offset) {
    Builder b({.gravity = {}});
    const BodyId ball = AddBullet(
        b, continuous,
        Position{} + Rotate(FromRotationVector({0, 0, 1.3F + 0.6F * static_cast<float>(offset)}),
                            {0.8F, 0, 0}));
    b.Add({.properties = {.shape = b.Box(1, 0.02F, 0.2F), .motion = Motion::kKinematic},
           .angular_velocity = {0, 0, 120}});
    b.Step(2);
    return Length(b[ball].linear_velocity) < 0.5F * 120 * 0.8F;
  });
}

TEST(Continuous, DoesNotDisturbWhatRidesTogether) {
  const auto run = [](bool continuous) {
    Builder b;
    b.Add({.properties = {.shape = b.Box(5, 0.05F, 5), .motion = Motion::kKinematic},
           .position = {0, -0.05, 0},
           .linear_velocity = {60, 0, 0}});
    AddBullet(b, continuous, {0, 0.05, 0}, {61, 0, 0});
    b.Add({.properties = {.shape = b.Cube(0.1F), .continuous = continuous},
           .position = {0, 0.3, 1},
           .linear_velocity = {60, 0, 0}});
    b.Step(60);
    return b.world.BodyStates();
  };
  EXPECT_EQ(run(true), run(false));
}

}  // namespace
}  // namespace taut::testing
