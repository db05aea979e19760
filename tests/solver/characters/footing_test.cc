// A character's footing says what it really stands on.
#include <cmath>

#include "gtest/gtest.h"
#include "tests/solver/characters/course.h"
#include "tests/solver/geometry/tiling.h"

namespace taut::testing {
namespace {

constexpr float kJump = 4.5F;
constexpr float kJumpHeight = kJump * kJump / (2 * kGravity);

// Returns the greatest height of its feet over the next second.
double Peak(Course& course, BodyId id) {
  double peak = course.Feet(id).y;
  for (int tick = 0; tick < course.world.settings().tick_rate; ++tick) {
    course.Step();
    peak = std::max(peak, course.Feet(id).y);
  }
  return peak;
}

// Courses with level tops, each set back from the last so that their fronts make one slope.
void AddLayeredSlope(Course& course, float angle, bool meshes) {
  std::vector<Vec3> corners = CornersOf({2, 0.1F, 5});
  for (Vec3& corner : corners) corner += Vec3{2 + (corner.y + 0.1F) / std::tan(angle), 0.1F, 0};
  const ShapeId shape =
      meshes ? course.Add(ClosedMesh(corners)) : course.Add(ConvexHullDef{corners});
  for (int i = 0; i < 20; ++i) course.Static(shape, {0.2 * i / std::tan(angle), 0.2 * i, 0});
}

TEST(Footing, ASteepSlopeGivesNoSecondJump) {
  Random random(1);
  for (int trial = 0; trial < 240; ++trial) {
    const float angle = random.Between(0.83F, 1.3F);
    const double rate = std::array{30.0, 60.0, 120.0}[trial % 3];
    Course course({.tick_rate = rate});
    course.Floor();
    switch (trial % 4) {
      case 0:
        course.Slope(angle);
        break;
      case 1:
        course.Profile({{0, 0}, {9 * std::cos(angle), 9 * std::sin(angle)}});
        break;
      default:
        AddLayeredSlope(course, angle, trial % 4 == 2);
    }
    const BodyId id = course.Standing({random.Between(-4, -1), 0, 0});
    const Vec3 run = {random.Between(2, 8), 0, random.Between(-1, 1)};
    for (int tick = 0; tick < 3 * rate; ++tick) {
      course.Tell(id, {run, kJump});
      course.Step();
      ASSERT_FALSE(course.Grounded(id) && course.Feet(id).y > 0.02) << trial << " at " << tick;
      // It slides up the slope in the tick that it hits it.
      ASSERT_LT(course.Feet(id).y, kJumpHeight + run.x / rate) << trial << " at " << tick;
    }
  }
}

TEST(Footing, AGullyThatIsSteepItselfIsASlide) {
  for (const float pitch : {0.3F, 1.0F}) {
    Course course;
    const Quat tilt = FromRotationVector({pitch, 0, 0});
    for (const float side : {-1.1F, 1.1F}) {
      const Quat wall = tilt * FromRotationVector({0, 0, side});
      course.Static(course.Box(50, 1, 50), Position{} + Rotate(wall, {0, -1, 0}), wall);
    }
    // Its round end touches both sides.
    const Vec3 center = Rotate(tilt, {0, kRadius / std::cos(1.1F), 0});
    const BodyId id = course.Player(Position{} + center - Vec3{0, kRadius, 0});
    course.Tell(id, {{}, kJump});
    course.Step();
    EXPECT_EQ(course[id].linear_velocity.y > kJump / 2, pitch < 0.8F) << pitch;
  }
}

TEST(Footing, ItJumpsInTheTickOfATeleportIfThatPutsItOnTheGround) {
  for (const Tile tile : kTiles) {
    for (const double height : {0.0, 0.002, 0.5}) {
      Course course;
      Tiling{.tile = tile}.AddTo(course);
      const BodyId id = course.Standing({});
      Must(course.world.Teleport(id, {7.5, 0.9 + height, 0}, {}));
      course.Tell(id, {{}, kJump});
      EXPECT_NEAR(Peak(course, id), height + (height < 0.1 ? kJumpHeight : 0), 0.02) << height;
    }
  }
}

TEST(Footing, ATeleportOntoASteepSlopeGivesNoJump) {
  Course course;
  course.Slope(1);
  const double rest = kRadius / std::cos(1.0) - kRadius;
  const BodyId id = course.Player({0, rest, 0});
  course.Tell(id, {{}, kJump});
  EXPECT_LE(Peak(course, id), rest + 1e-3);
}

TEST(Footing, ItWalksUpAStepWhileItIsTurnedByTeleports) {
  Course course;
  course.Floor();
  course.Block({2, 0, -5}, {9, 0.25F, 5});
  const BodyId id = course.Standing({}, kNimble);
  course.Tell(id, {{4, 0, 0}});
  for (int tick = 0; tick < 60; ++tick) {
    Must(course.world.Teleport(id, course[id].position, FromRotationVector({0, 0.1F * tick, 0})));
    course.Step();
  }
  EXPECT_NEAR(course.Feet(id).x, 4, 0.1);
  EXPECT_NEAR(course.Feet(id).y, 0.25, 2e-3);
}

TEST(Footing, AJumpLeavesASlopeThatItRunsUpFast) {
  Course course;
  course.Slope(0.7F);
  const BodyId id = course.Standing({0, 0.2, 0}, kNimble);
  course.Walk(id, {8, 0, 0}, 0.2F);
  course.Tell(id, {{8, 0, 0}, kJump});
  // It parts from the slope at half its jump speed.
  EXPECT_NEAR(course.Walk(id, {8, 0, 0}, 1), 60 * kJump / kGravity, 2);
}

class CharacterOnTiles : public ::testing::TestWithParam<Tile> {};
INSTANTIATE_TEST_SUITE_P(Kinds, CharacterOnTiles, ::testing::ValuesIn(kTiles));

TEST_P(CharacterOnTiles, WalksAtItsSpeedOnTheLevelAndUpASlope) {
  for (const float angle : {0.0F, 0.5F}) {
    for (const float speed : {1.1F, 7.0F}) {
      Course course;
      const Quat tilt = FromRotationVector({0, 0, angle});
      Tiling{.tile = GetParam(), .size = 0.9F, .crack = 1e-3F, .rotation = tilt}.AddTo(course);
      const BodyId id = course.Standing({0, 0.1, 0.45}, kNimble);
      course.Tell(id, {{speed, 0, 0}});
      for (int tick = 0; tick < 60 * 7 / speed; ++tick) {
        course.Step();
        ASSERT_TRUE(course.Grounded(id)) << angle << ' ' << tick;
        ASSERT_NEAR(course[id].linear_velocity.x, speed, 0.01 * speed) << angle << ' ' << tick;
        ASSERT_GT(Dot(course.Of(id).ground_normal, Rotate(tilt, {0, 1, 0})), 0.9999F) << tick;
      }
    }
  }
}

TEST_P(CharacterOnTiles, JumpsAndRunsAlongAWallThatItPushesAt) {
  for (const float crack : {0.0F, 1e-3F}) {
    for (const float along : {0.0F, 3.0F}) {
      SCOPED_TRACE(::testing::Message() << crack << ' ' << along);
      Course course;
      course.Static(course.Box(50, 1, 50), {0, -2.2, 0});
      Tiling{.tile = GetParam(), .crack = crack, .rotation = kAlongZ}.AddTo(course);
      const BodyId id = course.Standing({0.5, -1.2, 0.4}, kNimble);
      course.Walk(id, {along, 0, -4}, 1);
      course.Tell(id, {{along, 0, -4}, kJump});
      EXPECT_NEAR(Peak(course, id), kJumpHeight - 1.2, 0.02);
      EXPECT_TRUE(course.Grounded(id));
      EXPECT_NEAR(course.Feet(id).x, 0.5 + 2 * along, 0.03);
    }
  }
}

}  // namespace
}  // namespace taut::testing
