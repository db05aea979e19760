// Cylinders and compounds in a running world.
#include <cmath>

#include "gtest/gtest.h"
#include "tests/solver/geometry/scenery.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

class OnGround : public ::testing::TestWithParam<Ground> {};
INSTANTIATE_TEST_SUITE_P(Kinds, OnGround, ::testing::ValuesIn(kGrounds));

WorldSettings Sloping(float angle) {
  return {.gravity = kGravity * Vec3{std::sin(angle), -std::cos(angle), 0}};
}

TEST_P(OnGround, CylinderRollsDownASlopeWithoutBumps) {
  Builder b(Sloping(0.3F));
  AddGround(b, GetParam());
  const BodyId id = b.Add({.properties = {.shape = b.Add(CylinderDef{0.3F, 0.4F})},
                           .position = {-8, 0.3, 0.1},
                           .rotation = kAlongZ});
  for (int tick = 0; tick < 180; ++tick) {
    b.Step();
    ASSERT_NEAR(b[id].position.y, 0.3, 1e-3) << tick;
    ASSERT_NEAR(b[id].linear_velocity.y, 0, 0.02) << tick;
  }
  const float speed = 3 * (2.0F / 3) * kGravity * std::sin(0.3F);
  EXPECT_THAT(b[id].linear_velocity, Near(Vec3{speed, 0, 0}, 0.005 * speed));
  EXPECT_THAT(b[id].angular_velocity, Near(Vec3{0, 0, -speed / 0.3F}, 0.02 * speed));
}

TEST_P(OnGround, CylindersStackOnTheirCapsAndLieStill) {
  Builder b({.allow_sleep = false});
  AddGround(b, GetParam());
  const ShapeId drum = b.Add(CylinderDef{0.4F, 0.3F});
  std::vector<std::pair<BodyId, Position>> bodies;
  for (int i = 0; i < 6; ++i) {
    const Position place = {0.05 * (i % 2), 0.3 + 0.6 * i, i > 3 ? 0.04 : 0};
    bodies.emplace_back(b.Dynamic(drum, place), place);
  }
  const Position aside = {3.1, 0.4, 0.2};
  bodies.emplace_back(
      b.Add({.properties = {.shape = drum}, .position = aside, .rotation = kAlongZ}), aside);
  b.Step(400);
  for (const auto& [id, place] : bodies) {
    EXPECT_THAT(b[id].position, Near(place, 0.01));
    EXPECT_THAT(b[id].linear_velocity, Near(Vec3{}, 2e-3));
  }
}

TEST_P(OnGround, TumblingCylindersEndOnACapOrTheSide) {
  Builder b;
  AddGround(b, GetParam());
  Random random(1);
  std::vector<std::pair<BodyId, CylinderDef>> bodies;
  for (int i = 0; i < 9; ++i) {
    const CylinderDef def = {random.Between(0.1F, 0.5F), random.Between(0.03F, 0.5F)};
    const int row = i / 3;
    bodies.emplace_back(b.Add({.properties = {.shape = b.Add(def), .angular_damping = 1},
                               .position = {5.0 * (i % 3 - 1), 2, 5.0 * (row - 1)},
                               .rotation = random.Rotation(),
                               .angular_velocity = random.Within(3)}),
                        def);
  }
  const float energy = b.Energy();
  for (int tick = 0; tick < 900; ++tick) {
    b.Step();
    ASSERT_LT(b.Energy(), 1.001 * energy);
  }
  for (const auto& [id, def] : bodies) {
    const float upright = std::fabs(Rotate(b[id].rotation, {0, 1, 0}).y);
    EXPECT_NEAR(upright, std::round(upright), 5e-3);
    EXPECT_NEAR(b[id].position.y, upright > 0.5F ? def.half_height : def.radius, 1e-3);
    EXPECT_EQ(b[id].activity, Activity::kAsleep);
  }
}

TEST_P(OnGround, TablesStandOnTheirLegsAndOnEachOther) {
  Builder b;
  AddGround(b, GetParam());
  const ShapeId table = b.Add(Table());
  const BodyId lower = b.Dynamic(table, {0.1, 0.2, 0.1});
  const BodyId upper = b.Dynamic(table, {0.15, 1.4, 0.05});
  b.Step(200);
  EXPECT_THAT(b[lower].position, Near(Position{0.1, 0, 0.1}, 5e-3));
  EXPECT_THAT(b[upper].position, Near(Position{0.15, 1, 0.05}, 0.01));
  EXPECT_EQ(b[upper].activity, Activity::kAsleep);
}

TEST(Compound, ATableWithBuriedLegsIsLiftedOut) {
  for (const Ground ground : {Ground::kBox, Ground::kMesh, Ground::kHeightField}) {
    Builder b;
    AddGround(b, ground);
    const BodyId id = b.Dynamic(b.Add(Table()), {0.1, -0.55, 0.2});
    b.Step(120);
    EXPECT_NEAR(b[id].position.y, 0, 2e-3);
  }
}

TEST_P(OnGround, SeamsCatchNoSlider) {
  const std::vector<Vec3> wedge = {{-0.3F, -0.2F, -0.3F}, {0.3F, -0.2F, -0.3F},
                                   {0.3F, -0.2F, 0.3F},   {-0.3F, -0.2F, 0.3F},
                                   {0.3F, 0.1F, 0.3F},    {0.3F, 0.1F, -0.3F}};
  const std::array<std::pair<ShapeDef, double>, 6> sliders = {{{SphereDef{0.2F}, 0.2},
                                                               {BoxDef{Splat(0.2F)}, 0.2},
                                                               {CapsuleDef{0.2F, 0}, 0.2},
                                                               {CylinderDef{0.3F, 0.2F}, 0.2},
                                                               {ConvexHullDef{wedge}, 0.2},
                                                               {Table(), 0}}};
  for (const float heading : {0.0F, kPi / 6, kPi / 4}) {
    Builder b;
    AddGround(b, GetParam());
    const Vec3 velocity = {6 * std::cos(heading), 0, 6 * std::sin(heading)};
    std::vector<BodyId> ids;
    ids.reserve(sliders.size());
    for (const auto& [def, height] : sliders) {
      ids.push_back(
          b.Add({.properties = {.shape = b.Add(def), .friction = 0, .no_collide_group = 1},
                 .position = {-6, height, -4},
                 .linear_velocity = velocity}));
    }
    for (int tick = 0; tick < 120; ++tick) {
      b.Step();
      for (size_t i = 0; i < ids.size(); ++i) {
        ASSERT_THAT(b[ids[i]].linear_velocity, Near(velocity, 0.02)) << i << " at " << tick;
      }
    }
  }
}

TEST(Cylinder, TipsWhereItsCentreOfMassPassesTheRim) {
  for (const float share : {0.9F, 1.1F}) {
    for (const float twist : {0.0F, 0.4F, 0.8F}) {
      Builder b(Sloping(std::atan(share * 0.2F / 0.5F)));
      b.Floor();
      const BodyId id =
          b.Add({.properties = {.shape = b.Add(CylinderDef{0.2F, 0.5F}), .friction = 2},
                 .position = {0, 0.5, 0},
                 .rotation = FromRotationVector({0, twist, 0})});
      b.Step(240);
      EXPECT_EQ(Rotate(b[id].rotation, {0, 1, 0}).y > 0.999F, share < 1) << share << ' ' << twist;
    }
  }
}

TEST(Cylinder, LogsRestInAPileAndAcrossEachOther) {
  Builder b;
  b.Floor();
  const ShapeId log = b.Add(CylinderDef{0.25F, 1});
  std::vector<std::pair<BodyId, Position>> bodies;
  const auto lay = [&](const Position& place, const Quat& rotation) {
    bodies.emplace_back(
        b.Add({.properties = {.shape = log}, .position = place, .rotation = rotation}), place);
  };
  for (const double x : {-0.25, 0.25, 4.4, 5.6}) lay({x, 0.25, 0}, kAlongZ);
  lay({0, 0.25 + 0.25 * std::sqrt(3), 0.2}, kAlongZ);
  lay({5, 0.75, 0.1}, FromRotationVector({0, 0, kPi / 2}));
  b.Step(300);
  for (const auto& [id, place] : bodies) {
    EXPECT_THAT(b[id].position, Near(place, 5e-3));
    EXPECT_EQ(b[id].activity, Activity::kAsleep);
  }
}

TEST(Cylinder, FastWheelKeepsItsSpeedAndHeight) {
  Builder b;
  b.Floor();
  const BodyId id = b.Add({.properties = {.shape = b.Add(CylinderDef{0.3F, 0.1F})},
                           .position = {-60, 0.35, 0},
                           .rotation = kAlongZ,
                           .linear_velocity = {45, 0, 0},
                           .angular_velocity = {0, 0, -150}});
  for (int tick = 0; tick < 120; ++tick) {
    b.Step();
    ASSERT_GT(b[id].position.y, 0.297);
  }
  EXPECT_THAT(b[id].position, Near(Position{30, 0.3, 0}, 0.3));
}

// Its children are skipped while they are far from the ground, and each must be met in time.
TEST(Compound, ALongOneFallsAndRollsOverHillsWithoutSinking) {
  const auto height = [](float x, float z) {
    return 0.3F * std::sin(0.9F * x) * std::cos(0.7F * z);
  };
  for (const int links : {10, 40}) {
    const float half = 6.0F / static_cast<float>(links);
    CompoundDef log;
    for (int i = 0; i < links; ++i)
      log.children.push_back({BoxDef{{half, 0.25F, 0.25F}}, {half * (2 * i + 1 - links), 0, 0}});
    Builder b(Sloping(0.1F));
    b.Static(b.Add(Terrain(160, 0.25F, height)), {});
    const BodyId id = b.Add({.properties = {.shape = b.Add(log)},
                             .position = {0, 4, 0},
                             .rotation = FromRotationVector({0, 0.4F, 0.5F}),
                             .angular_velocity = {3, 0, 0}});
    float least = kInfinity;
    for (int tick = 0; tick < 240; ++tick) {
      b.Step();
      for (int i = 0; i <= 48; ++i) {
        for (const Vec3& corner :
             {Vec3{0, 1, 1}, Vec3{0, 1, -1}, Vec3{0, -1, 1}, Vec3{0, -1, -1}}) {
          const Vec3 local = 0.25F * (corner + Vec3{static_cast<float>(i - 24), 0, 0});
          const Vec3 point = (b[id].position - Position{}) + Rotate(b[id].rotation, local);
          least = Min(least, point.y - height(point.x, point.z));
        }
      }
    }
    EXPECT_GT(least, -0.02F) << links;
    EXPECT_LT(least, 0.005F) << links;
  }
}

TEST(Compound, LegsOfDifferentMaterialsEachKeepTheirLoad) {
  CompoundDef table = Table();
  for (uint32_t leg = 0; leg < 4; ++leg) table.children[leg].material.id = leg;
  Builder b({.allow_sleep = false});
  AddGround(b, Ground::kHeightField);
  const BodyId id = b.Add({.properties = {.shape = b.Add(table),
                                          .mass = 40,
                                          .center_of_mass = Vec3{0.35F, 0.5F, 0},
                                          .friction = 0},
                           .linear_velocity = {3, 0, 0}});
  b.Step(60);
  for (int tick = 0; tick < 30; ++tick) {
    b.Step();
    const std::vector<Contact> contacts = Must(b.world.GetContacts(id));
    ASSERT_EQ(contacts.size(), 4);
    for (const Contact& contact : contacts) {
      ASSERT_NEAR(contact.force.y, (contact.point.x < b[id].position.x ? 5 : 15) * kGravity,
                  0.5 * kGravity);
    }
  }
}

TEST(Compound, LargestRaftRestsOnFlatAndRoughGround) {
  for (const float roughness : {0.0F, 0.05F}) {
    Builder b;
    Random random(2);
    b.Static(b.Add(Field(16, 1, [&](float, float) { return random.Between(-roughness, 0); })),
             {-2, 0, -2});
    const BodyId raft = b.Dynamic(b.Add(Tiles(64, 0.1F)), {0, 0.11, 0});
    const BodyId crate = b.Dynamic(b.Cube(), {2, 0.65, 3});
    b.Step(90);
    EXPECT_EQ(b[raft].activity, Activity::kAsleep);
    EXPECT_NEAR(b[raft].position.y, 0.1, 0.4 * roughness + 1e-3);
    EXPECT_NEAR(b[crate].position.y, 0.6, 0.4 * roughness + 2e-3);
  }
}

TEST(Compound, RingFallsRoundAPostThatItsCentroidIsIn) {
  Builder b;
  b.Floor();
  b.Static(b.Add(CylinderDef{0.2F, 3}), {0, 3, 0});
  CompoundDef ring;
  for (int i = 0; i < 12; ++i) {
    const Quat turn = FromRotationVector({0, kPi / 6 * static_cast<float>(i), 0});
    ring.children.push_back({CapsuleDef{0.05F, 0.13F}, Rotate(turn, {0.5F, 0, 0}), turn * kAlongZ});
  }
  const BodyId id = b.Dynamic(b.Add(ring), {0, 7, 0}, {0, -60, 0});
  b.Step(8);
  EXPECT_NEAR(b[id].position.y, 0.05, 0.04);
  b.Step(60);
  EXPECT_THAT(b[id].position, Near(Position{0, 0.05, 0}, 0.01));
  Must(b.world.SetVelocity(id, {80, 0, 0}, {}));
  b.Step(30);
  EXPECT_LT(Length(b[id].position - Position{0, b[id].position.y, 0}), 0.3);
}

}  // namespace
}  // namespace taut::testing
