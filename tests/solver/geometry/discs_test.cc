// Thin round shapes settle and sleep as boxes do.
#include <cmath>

#include "gtest/gtest.h"
#include "tests/solver/geometry/tiling.h"

namespace taut::testing {
namespace {

constexpr std::array<CylinderDef, 4> kDiscs = {
    {{0.01F, 0.0008F}, {0.06F, 0.001F}, {0.15F, 0.005F}, {0.8F, 0.02F}}};

// The cylinder itself, a compound of it alone, or a hull of 24 sides.
ShapeId AddDisc(Builder& b, const CylinderDef& disc, int form) {
  if (form == 0) return b.Add(disc);
  if (form == 1) return b.Add(CompoundDef{{{disc}}});
  ConvexHullDef hull;
  for (int i = 0; i < 24; ++i) {
    const Vec3 spoke = Rotate(FromRotationVector({0, kPi * i / 12, 0}), {disc.radius, 0, 0});
    for (const float y : {-disc.half_height, disc.half_height})
      hull.points.push_back(spoke + Vec3{0, y, 0});
  }
  return b.Add(hull);
}

// Over each of 25 points of a grid, up to half a radian from level.
std::vector<BodyId> Scatter(Builder& b, const CylinderDef& disc, float spacing, uint32_t seed) {
  Random random(seed);
  const std::array shapes = {AddDisc(b, disc, 0), AddDisc(b, disc, 1), AddDisc(b, disc, 2)};
  std::vector<BodyId> ids;
  for (int x = 0; x < 5; ++x) {
    for (int z = -2; z <= 2; ++z) {
      const Vec3 level = {1, 0, 1};
      const Vec3 place = spacing * Vec3{static_cast<float>(x), 0, static_cast<float>(z)} +
                         Scale(random.Within(disc.radius), level);
      ids.push_back(
          b.Add({.properties = {.shape = shapes[ids.size() % 3], .no_collide_group = 1},
                 .position = Position{0, disc.radius / 2 + random.Between(0.02F, 0.2F), 0} + place,
                 .rotation = FromRotationVector(Scale(random.Within(0.35F), level))}));
    }
  }
  return ids;
}

void ExpectFlatAndAsleep(const Builder& b, const std::vector<BodyId>& ids,
                         const CylinderDef& disc) {
  for (size_t i = 0; i < ids.size(); ++i) {
    EXPECT_EQ(b[ids[i]].activity, Activity::kAsleep) << disc.radius << " as " << i % 3;
    EXPECT_NEAR(b[ids[i]].position.y, disc.half_height, 4e-4) << disc.radius << " as " << i % 3;
  }
}

class DiscsOn : public ::testing::TestWithParam<Ground> {};
INSTANTIATE_TEST_SUITE_P(Kinds, DiscsOn, ::testing::ValuesIn(kGrounds));

TEST_P(DiscsOn, DroppedOnesLieFlatAndSleep) {
  for (const double rate : {60, 144}) {
    for (const CylinderDef& disc : kDiscs) {
      SCOPED_TRACE(rate);
      Builder b({.tick_rate = rate});
      AddGround(b, GetParam());
      const std::vector<BodyId> ids = Scatter(b, disc, 1, 5);
      b.Step(static_cast<int>(5 * rate));
      ExpectFlatAndAsleep(b, ids, disc);
    }
  }
}

TEST_P(DiscsOn, StacksStayInPlaceAndSleep) {
  Random random(3);
  for (const CylinderDef& disc : {CylinderDef{0.012F, 0.001F}, CylinderDef{0.1F, 0.006F},
                                  CylinderDef{0.15F, 0.01F}, CylinderDef{0.5F, 0.03F}}) {
    for (int trial = 0; trial < 9; ++trial) {
      const int count = 2 << trial / 3;
      SCOPED_TRACE(::testing::Message() << count << " of " << disc.radius << " as " << trial % 3);
      Builder b;
      AddGround(b, GetParam());
      std::vector<std::pair<BodyId, Position>> stack;
      for (int i = 0; i < count; ++i) {
        const Position place = Position{0, disc.half_height * (2 * i + 1), 0} +
                               Scale(random.Within(0.03F * disc.radius), {1, 0, 1});
        stack.emplace_back(b.Add({.properties = {.shape = AddDisc(b, disc, trial % 3)},
                                  .position = place,
                                  .rotation = FromRotationVector({0, random.Between(0, 6), 0})}),
                           place);
      }
      b.Step(240);
      float drift = 0;
      for (const auto& [id, place] : stack) {
        drift = Max(drift, Length(Scale(b[id].position - place, {1, 0, 1})));
      }
      EXPECT_LT(drift, 0.01F * disc.radius);
      EXPECT_EQ(b[stack.back().first].activity, Activity::kAsleep);
    }
  }
}

TEST_P(DiscsOn, ALoadDoesNotPressACoinThrough) {
  Builder b;
  AddGround(b, GetParam());
  const BodyId coin =
      b.Add({.properties = {.shape = b.Add(CylinderDef{0.012F, 0.001F}), .gravity_scale = 60},
             .position = {0.1, 0.001, 0.2}});
  b.Step(60);
  EXPECT_GT(b[coin].position.y, -0.003);
  b.Update(coin, [](BodyProperties& properties) { properties.gravity_scale = 1; });
  b.Step(60);
  EXPECT_NEAR(b[coin].position.y, 0.001, 2e-4);
}

bool RollsOnItsRim(const BodyState& disc, float radius) {
  const float speed = Length(disc.linear_velocity);
  return std::fabs(Rotate(disc.rotation, {0, 1, 0}).y) < 0.01F && speed > 0.05F &&
         std::fabs(radius * Length(disc.angular_velocity) - speed) < 0.01F * speed;
}

TEST(Discs, LooseHeapsSettleAndSleep) {
  for (const float radius : {0.012F, 0.12F, 0.5F}) {
    for (uint32_t seed = 0; seed < 6; ++seed) {
      Random random(seed);
      Builder b;
      AddGround(b, seed % 2 == 0 ? Ground::kBox : Ground::kMesh);
      const ShapeId plate = b.Add(CylinderDef{radius, radius / 16});
      std::vector<BodyId> ids;
      for (int i = 0; i < 8; ++i) {
        const Position place =
            Position{0, radius * (1 + 1.1 * i), 0} + Scale(random.Within(1.5F * radius), {1, 0, 1});
        ids.push_back(b.Add({.properties = {.shape = plate},
                             .position = place,
                             .rotation = FromRotationVector(random.Within(0.35F))}));
      }
      b.Step(360);
      // About one small disc in a hundred lands upright and rolls off, which nothing resists.
      EXPECT_LE(std::erase_if(ids, [&](BodyId id) { return RollsOnItsRim(b[id], radius); }), 1);
      for (const BodyId id : ids)
        ASSERT_EQ(b[id].activity, Activity::kAsleep) << radius << " m, seed " << seed;
    }
  }
}

TEST(Discs, RestOnEitherSideOfATwoSidedSheet) {
  for (const float side : {1.0F, -1.0F}) {
    Builder b({.gravity = {0, -side * kGravity, 0}});
    MeshDef sheet = Terrain(4, 1, [](float, float) { return 0.0F; });
    const std::vector<uint32_t> front = sheet.indices;
    sheet.indices.insert(sheet.indices.end(), front.rbegin(), front.rend());
    b.Static(b.Add(sheet), {});
    const BodyId coin = b.Dynamic(b.Add(CylinderDef{0.012F, 0.001F}), {0.1, side * 0.05, 0.2});
    b.Step(60);
    EXPECT_NEAR(b[coin].position.y, side * 0.001, 2e-4);
  }
}

TEST(Discs, SettleAcrossSeamsAndOnTrianglesSmallerThanThey) {
  for (const CylinderDef& disc : kDiscs) {
    for (const Tile tile : kTiles) {
      SCOPED_TRACE(static_cast<int>(tile));
      Builder b;
      Tiling{.tile = tile, .size = 4 * disc.radius, .columns = 5}.AddTo(b);
      const std::vector<BodyId> ids = Scatter(b, disc, disc.radius, 6);
      b.Step(300);
      ExpectFlatAndAsleep(b, ids, disc);
    }
    Builder b;
    b.Static(b.Add(Terrain(40, 0.4F * disc.radius, [](float, float) { return 0.0F; })), {});
    const std::vector<BodyId> ids = Scatter(b, disc, disc.radius / 2, 7);
    b.Step(300);
    ExpectFlatAndAsleep(b, ids, disc);
  }
}

}  // namespace
}  // namespace taut::testing
