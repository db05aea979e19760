// What a character needs of casts.
#include "gtest/gtest.h"
#include "solver/queries/shape_queries.h"
#include "tests/solver/queries/samples.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

constexpr float kRadius = 0.3F, kHalfHeight = 0.6F, kSkin = 0.02F;
constexpr float kStanding = kRadius + kHalfHeight;
constexpr CastOptions kSliding = {.skin = kSkin, .sliding = true};
constexpr WideVec kForward = {1, 0, 0};

class Sliding : public ::testing::Test {
 protected:
  PlacedShape Place(ShapeDef def, const Vec3& position = {}, const Quat& rotation = {}) {
    shapes_.push_back(Make(std::move(def)));
    return {&shapes_.back()->geometry(), position, rotation};
  }
  PlacedShape Capsule(const Vec3& position) {
    return Place(CapsuleDef{kRadius, kHalfHeight}, position);
  }
  // Flat at y = 0, for 8 m or more each way.
  std::vector<PlacedShape> Floors() {
    CompoundDef tiles;
    for (int i = 0; i < 64; ++i) {
      const int row = i / 8;
      tiles.children.push_back({BoxDef{{1, 1, 1}}, {i % 8 * 2.0F - 7, -1, row * 2.0F - 7}});
    }
    return {Place(BoxDef{{100, 1, 100}}, {60, -1, -80}),
            Place(Terrain(32, 0.5F, [](float, float) { return 0.0F; })),
            Place(Terrain(1, 400, [](float, float) { return 0.0F; })),
            Place(HeightFieldDef{.columns = 17, .rows = 17, .heights = std::vector<float>(289)},
                  {-8, 0, -8}),
            Place(tiles)};
  }

  Random random_{3};

 private:
  std::vector<std::shared_ptr<const Shape>> shapes_;
};

TEST_F(Sliding, StopsASkinShortOfLargeAndTiltedFloors) {
  for (PlacedShape floor : Floors()) {
    for (int trial = 0; trial < 200; ++trial) {
      const Quat tilt = FromRotationVector(random_.Within(0.4F));
      const Vec3 up = Rotate(tilt, kUp);
      const PlacedShape tilted = {floor.geometry, Rotate(tilt, floor.position), tilt};
      const Vec3 start = Rotate(tilt, 3 * kUp + random_.Within(1));
      const Vec3 direction = Normalized(random_.Within(0.5F) - up);
      const auto hit = CastShape(Capsule(start), Widen(direction), 10, tilted, kSliding);
      ASSERT_TRUE(hit);
      const Vec3 end = start + hit->distance * direction;
      EXPECT_NEAR(Dot(end, up) - kHalfHeight * up.y - kRadius, kSkin, 2e-5);
      EXPECT_THAT(hit->normal, Near(up, 2e-3));
      EXPECT_THAT(FaceNormal(tilted, *hit, direction), Near(up, 1e-5));
    }
  }
}

TEST_F(Sliding, NothingCatchesOnAFlatFloor) {
  const std::vector<PlacedShape> floors = Floors();
  for (PlacedShape shape :
       {Capsule({}), Place(BoxDef{{0.3F, kStanding, 0.4F}}), Place(CylinderDef{0.3F, kStanding})}) {
    for (const float gap : {kSkin + 1e-6F, kSkin, kSkin - 1e-6F, kSkin / 2, 0.0F, -0.05F}) {
      for (int trial = 0; trial < 100; ++trial) {
        SCOPED_TRACE(::testing::Message() << "gap " << gap << ", trial " << trial);
        const PlacedShape& floor = floors[trial % floors.size()];
        const Vec3 spot = trial < 10 ? Vec3{1, 0, 1} : random_.Within(2);
        shape.position = {spot.x, kStanding + gap, spot.z};
        const Vec3 level = Normalized(Vec3{random_.Between(-1, 1), 0, random_.Between(-1, 1)});
        EXPECT_FALSE(CastShape(shape, Widen(level), 4, floor, kSliding));
        EXPECT_FALSE(CastShape(shape, Normalized(Widen(level + 0.01F * kUp)), 4, floor, kSliding));
        // Without the option, only an overlap is a hit.
        EXPECT_EQ(CastShape(shape, Widen(level), 4, floor).has_value(), gap < 0);
        const auto sinking =
            CastShape(shape, Normalized(Widen(level - 0.01F * kUp)), 4, floor, kSliding);
        ASSERT_TRUE(sinking);
        EXPECT_LT(sinking->distance, 1e-3);
        EXPECT_THAT(sinking->normal, Near(kUp, 1e-3));
      }
    }
  }
}

TEST_F(Sliding, CrossesOntoAFlushBody) {
  const PlacedShape next = Place(BoxDef{{1, 1, 1}}, {2, -1, 0});
  for (const float error : {-2e-5F, 0.0F, 2e-5F}) {
    EXPECT_FALSE(
        CastShape(Capsule({0, kStanding + kSkin + error, 0}), kForward, 4, next, kSliding));
  }
  EXPECT_TRUE(CastShape(Capsule({0, kStanding + kSkin - 1e-3F, 0}), kForward, 4, next, kSliding));
}

TEST_F(Sliding, MeetsARampOfTheMeshThatItStandsOn) {
  for (const float slope : {0.05F, 0.75F, 20.0F}) {
    const PlacedShape ground =
        Place(Terrain(16, 1, [&](float x, float) { return slope * Max(x - 2, 0); }));
    const Vec3 normal = Normalized(Vec3{-slope, 1, 0});
    for (const float gap : {kSkin, kSkin / 2}) {
      const auto hit =
          CastShape(Capsule({0, kStanding + gap, 0.3F}), kForward, 5, ground, kSliding);
      ASSERT_TRUE(hit);
      EXPECT_THAT(hit->normal, Near(normal, 1e-4));
      const float clearance = Dot(Vec3{hit->distance - 2, kRadius + gap, 0}, normal) - kRadius;
      EXPECT_GT(clearance, gap - 1e-4F);
      EXPECT_LT(clearance, kSkin + 1e-4F);
    }
  }
}

TEST_F(Sliding, TheEdgeOfAStepHasTwoFaces) {
  const MeshDef mesh = {.vertices = {{0, -2, -1},
                                     {0, -2, 1},
                                     {0, 0, -1},  //
                                     {0, 0, 1},
                                     {2, 0, -1},
                                     {2, 0, 1}},
                        .indices = {0, 1, 2, 2, 1, 3, 2, 3, 4, 4, 3, 5}};
  for (const PlacedShape& step : {Place(BoxDef{{1, 1, 1}}, {1, -1, 0}), Place(mesh)}) {
    const float reach = kRadius + kSkin;
    const auto hit = CastShape(Capsule({-0.6F * reach, 2, 0}), Widen(kDown), 5, step, kSliding);
    ASSERT_TRUE(hit);
    EXPECT_NEAR(hit->distance, 2 - kHalfHeight - 0.8F * reach, 1e-6);
    EXPECT_THAT(Narrow(hit->point), Near(Vec3{}, 1e-6));
    EXPECT_THAT(hit->normal, Near(Vec3{-0.6F, 0.8F, 0}, 1e-5));
    EXPECT_THAT(FaceNormal(step, *hit, kDown), Near(kUp, 1e-6));
    EXPECT_THAT(FaceNormal(step, *hit, {1, 0, 0}), Near(Vec3{-1, 0, 0}, 1e-6));
  }
}

TEST_F(Sliding, TheWayOutOfAFloorIsUp) {
  for (const PlacedShape& floor : Floors()) {
    for (const float depth : {-0.01F, 0.001F, 0.2F, 0.4F}) {
      const auto hit = DeepestOverlap(Capsule({0.15F, kStanding - depth, 0.15F}), floor,
                                      {.margin = kSkin, .front_only = true});
      ASSERT_TRUE(hit);
      EXPECT_NEAR(hit->distance, -depth, 1e-6);
      EXPECT_THAT(hit->normal, Near(kUp, 1e-6));
    }
  }
}

}  // namespace
}  // namespace taut::testing
