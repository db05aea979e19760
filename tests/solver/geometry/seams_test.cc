// Flush surfaces act as one, and real edges still catch.
#include <cmath>

#include "gtest/gtest.h"
#include "tests/solver/geometry/tiling.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/seeds.h"

namespace taut::testing {
namespace {

// A shape that rests with its origin at the height `size`.
struct Mover {
  const char* name;
  ShapeDef shape;
  Quat rotation;
  bool rolls = false;  // along X
};

std::vector<Mover> Movers(float size, float heading) {
  const Quat yaw = FromRotationVector({0, heading, 0});
  const Vec3 half = size * Vec3{1.5F, 1, 1.2F};
  const Vec3 aside = {size, 0, 0};
  return {{"ball", SphereDef{size}, {}, true},
          {"capsule", CapsuleDef{size, size}, kAlongZ, true},
          {"roller", CylinderDef{size, size}, kAlongZ, true},
          {"puck", CylinderDef{2 * size, size}, yaw},
          {"box", BoxDef{half}, yaw},
          {"hull", ConvexHullDef{CornersOf(half)}, yaw},
          {"compound",
           CompoundDef{{{BoxDef{Splat(size)}, aside}, {CylinderDef{size, size}, -aside}}}, yaw}};
}

// Movers pass through each other.
BodyId Launch(Builder& b, const Mover& mover, const Quat& frame, const Vec3& place,
              const Vec3& velocity, float friction = 0, float restitution = 0) {
  return b.Add({.properties = {.shape = b.Add(mover.shape),
                               .friction = friction,
                               .restitution = restitution,
                               .no_collide_group = 1},
                .position = Position{} + Rotate(frame, place),
                .rotation = frame * mover.rotation,
                .linear_velocity = Rotate(frame, velocity)});
}

Vec3 PlaceIn(const Quat& frame, const BodyState& body) {
  return Unrotate(frame, body.position - Position{});
}

// A drawn size, speed and tick rate, and a way over the tiles. Gravity is normal to them.
struct Trial {
  Trial(Tile tile, int seed) : random(seed) {
    size = std::array{0.02F, 0.08F, 0.3F, 1.0F}[seed % 4];
    rate = std::array{60.0F, 30.0F, 120.0F}[seed % 3];
    tiling = {.tile = tile,
              .size = size * random.Between(3, 9),
              .crack = seed / 4 % 2 == 0 ? 0 : 1e-3F,
              .rotation = random.OneIn(2) ? Quat{} : random.Rotation()};
    ticks = std::array{8, 25, 60}[random.Below(3)];
    const float seconds = static_cast<float>(ticks) / rate;
    start = {0, size, tiling.size * random.Between(-0.6F, 0.6F)};
    velocity = (tiling.size / seconds) * Vec3{8, 0, random.Between(-0.2F, 0.2F)};
  }

  WorldSettings Settings() const {
    return {.tick_rate = rate, .gravity = Rotate(tiling.rotation, {0, -kGravity, 0})};
  }

  Random random;
  float size, rate;
  Tiling tiling;
  int ticks;
  Vec3 start, velocity;
};

class OverTiles : public ::testing::TestWithParam<Tile> {};
INSTANTIATE_TEST_SUITE_P(Kinds, OverTiles, ::testing::ValuesIn(kTiles));

TEST_P(OverTiles, AFrictionlessSliderKeepsItsVelocityAndHeight) {
  for (int seed = 0; seed < SeedCount(); ++seed) {
    Trial trial(GetParam(), seed);
    const Quat& frame = trial.tiling.rotation;
    const Vec3 carried = {seed % 5 == 4 ? -1.5F : 0, 0, 0};
    trial.tiling.velocity = Rotate(frame, carried);
    Builder b(trial.Settings());
    trial.tiling.AddTo(b);
    const Vec3 velocity = trial.velocity + carried;
    const std::vector<Mover> movers =
        Movers(trial.size, trial.random.Between(0, 0.5F) * (seed % 2));
    std::vector<BodyId> ids;
    ids.reserve(movers.size());
    for (const Mover& mover : movers) ids.push_back(Launch(b, mover, frame, trial.start, velocity));
    std::vector<float> hops(ids.size());
    for (int tick = 0; tick < trial.ticks; ++tick) {
      b.Step();
      for (size_t i = 0; i < ids.size(); ++i) {
        hops[i] = Max(hops[i], std::fabs(PlaceIn(frame, b[ids[i]]).y - trial.size));
      }
    }
    for (size_t i = 0; i < ids.size(); ++i) {
      EXPECT_LT(hops[i], 1e-4F + 0.1F * kGravity / (trial.rate * trial.rate))
          << movers[i].name << ' ' << seed;
      EXPECT_LT(Length(Unrotate(frame, b[ids[i]].linear_velocity) - velocity),
                0.003F * Length(trial.velocity))
          << movers[i].name << ' ' << seed;
    }
  }
}

// It has no friction, so nothing may change its level velocity, however it tumbles.
TEST_P(OverTiles, WhatLandsOrBouncesIsPushedOnlyUp) {
  for (int seed = 0; seed < SeedCount(); ++seed) {
    Trial trial(GetParam(), seed);
    const Quat& frame = trial.tiling.rotation;
    Builder b(trial.Settings());
    trial.tiling.AddTo(b);
    std::vector<Mover> movers = Movers(trial.size, 0);
    std::vector<BodyId> ids;
    ids.reserve(movers.size());
    for (Mover& mover : movers) {
      if (trial.random.OneIn(2)) mover.rotation = trial.random.Rotation();
      // It comes down on a seam, in about the third tick.
      const Vec3 velocity = 0.8F * trial.velocity - Vec3{0, Min(trial.size * trial.rate, 10), 0};
      const Vec3 seam = trial.tiling.size * Vec3{1.5F, 0, trial.random.OneIn(2) ? 0.5F : 0};
      const Vec3 start = seam + Vec3{0, 2.5F * trial.size, 0} -
                         (trial.random.Between(1, 2) / trial.rate) * Vec3{velocity.x, 0, 0};
      ids.push_back(Launch(b, mover, frame, start, velocity, 0, seed % 2 == 0 ? 0 : 0.5F));
    }
    b.Step(trial.ticks);
    for (size_t i = 0; i < ids.size(); ++i) {
      const Vec3 change = Unrotate(frame, b[ids[i]].linear_velocity) - 0.8F * trial.velocity;
      EXPECT_LT(std::hypot(change.x, change.z), 0.01F + 0.003F * Length(trial.velocity))
          << movers[i].name << ' ' << seed;
      EXPECT_GT(PlaceIn(frame, b[ids[i]]).y, 0.7F * trial.size) << movers[i].name << ' ' << seed;
    }
  }
}

// A slider stops after v^2 / (2 mu g), and what rolls keeps on.
TEST_P(OverTiles, FrictionIsThatOfOneFloor) {
  for (const float crack : {0.0F, 1e-3F}) {
    constexpr float kSize = 0.12F;
    constexpr float kSpeed = 6;
    Builder b;
    Tiling{.tile = GetParam(), .size = 0.7F, .crack = crack}.AddTo(b);
    const std::vector<Mover> movers = Movers(kSize, 0.3F);
    std::vector<BodyId> ids;
    ids.reserve(movers.size());
    for (const Mover& mover : movers) {
      ids.push_back(Launch(b, mover, {}, {0, kSize, 0.3F}, {kSpeed, 0, 0}, 0.6F));
      if (!mover.rolls) continue;
      Must(b.world.SetVelocity(ids.back(), Vec3{kSpeed, 0, 0}, Vec3{0, 0, -kSpeed / kSize}));
    }
    b.Step(63);
    for (size_t i = 0; i < ids.size(); ++i) {
      const float way = movers[i].rolls ? kSpeed * 63 / 60 : kSpeed * kSpeed / (1.2F * kGravity);
      EXPECT_NEAR(b[ids[i]].position.x, way, 0.02 * way) << movers[i].name << ' ' << crack;
      EXPECT_NEAR(b[ids[i]].position.y, kSize, 5e-4) << movers[i].name << ' ' << crack;
    }
  }
}

TEST_P(OverTiles, ABallRestsOnACrack) {
  Builder b;
  Tiling{.tile = GetParam(), .crack = 1e-3F}.AddTo(b);
  for (const Vec3& place : {Vec3{0.5003F, 0.01F, 0.1F}, Vec3{0.5F, 0.01F, 0.5F}}) {
    const BodyId id = b.Dynamic(b.Sphere(0.01F), Position{} + place);
    b.Step(60);
    EXPECT_THAT(b[id].position - Position{}, Near(place, 2e-4));
  }
}

TEST_P(OverTiles, ARealStepStopsASlider) {
  for (const float height : {0.003F, 0.02F}) {
    Builder b;
    const Tiling tiling = {.tile = GetParam()};
    tiling.AddTo(b);
    tiling.AddTile(b, GetParam(), {3, height, 0}, 0.5F);
    for (const Mover& mover : Movers(0.25F, 0)) {
      if (mover.rolls) continue;
      const BodyId id = Launch(b, mover, {}, {1.2F, 0.25F, 0}, {0.7F, 0, 0});
      b.Step(150);
      EXPECT_LT(b[id].position.x, 2.2) << mover.name << ' ' << height;
    }
  }
}

TEST_P(OverTiles, WhatPassesTheLastEdgeFalls) {
  Builder b;
  Tiling{.tile = GetParam(), .columns = 3}.AddTo(b);
  std::vector<BodyId> ids;
  for (const Mover& mover : Movers(0.05F, 0.3F)) {
    ids.push_back(Launch(b, mover, {}, {0.5F, 0.05F, 1.3F}, {0, 0, 0.5F}));
  }
  b.Step(120);
  for (const BodyId id : ids) EXPECT_LT(b[id].position.y, -1) << id;
}

TEST_P(OverTiles, ACarOnJointedWheelsKeepsItsSpeed) {
  constexpr float kRadius = 0.35F;
  const Vec3 velocity = {9, 0, 0};
  Builder b;
  Tiling{.tile = GetParam(), .size = 1.3F, .columns = 14, .crack = 1e-3F}.AddTo(b);
  const BodyId chassis = b.Add({.properties = {.shape = b.Box(1.5F, 0.2F, 0.5F), .mass = 400},
                                .position = {1, kRadius, 0},
                                .linear_velocity = velocity});
  for (const Position& hub : {Position{0, kRadius, 0.65}, Position{0, kRadius, -0.7},
                              Position{2, kRadius, 0.65}, Position{2, kRadius, -0.7}}) {
    const BodyId wheel =
        b.Add({.properties = {.shape = b.Add(CylinderDef{kRadius, 0.1F}), .mass = 20},
               .position = hub,
               .rotation = kAlongZ,
               .linear_velocity = velocity,
               .angular_velocity = {0, 0, -velocity.x / kRadius}});
    b.Join(chassis, wheel, HingeDef{.anchor = hub, .axis = {0, 0, 1}});
  }
  for (int tick = 0; tick < 80; ++tick) {
    b.Step();
    ASSERT_NEAR(b[chassis].position.y, kRadius, 2e-3) << tick;
  }
  EXPECT_THAT(b[chassis].linear_velocity, Near(velocity, 0.05));
}

// A wedge that rises by `slope` from x = 0 to x = 4.
std::vector<Vec3> Wedge(float slope) {
  std::vector<Vec3> corners = CornersOf({1, 1, 2});
  for (Vec3& corner : corners) {
    corner = {corner.x > 0 ? 4.0F : 0, corner.x > 0 && corner.y > 0 ? 4 * slope : 0, corner.z};
  }
  return corners;
}

// Turning up a ramp costs a point the share sin^2 of its energy, and a long body less.
TEST(Seams, ASliderTakesARampOfSeparateBodiesFromFootToTop) {
  constexpr float kSlope = 0.15F;
  constexpr float kSpeed = 4.5F;
  const std::vector<Vec3> wedge = Wedge(kSlope);
  for (const ShapeDef& ramp : {ShapeDef{ConvexHullDef{wedge}}, ShapeDef{ClosedMesh(wedge)},
                               ShapeDef{MeshDef{wedge, {2, 6, 3, 3, 6, 7}}}}) {
    for (const Mover& mover : Movers(0.1F, 0.2F)) {
      Builder b;
      b.Static(b.Box(2, 1, 2), {-2, -1, 0});
      b.Static(b.Add(ramp), {});
      b.Static(b.Box(5, 1, 2), {9, 4 * kSlope - 1, 0});
      const BodyId id = Launch(b, mover, {}, {-1, 0.1F, 0.3F}, {kSpeed, 0, 0});
      b.Step(140);
      const float speed = std::sqrt(kSpeed * kSpeed - 2 * kGravity * 4 * kSlope);
      EXPECT_NEAR(b[id].linear_velocity.x, 0.96 * speed, 0.04 * speed)
          << mover.name << ' ' << ramp.index();
    }
  }
}

// A point loses the share sin^2 of its energy at each bend, which comes to 1.5% here.
TEST(Seams, ASliderFollowsAValleyOfManySegments) {
  constexpr float kRadius = 10;
  constexpr float kBend = 0.03F;
  for (const bool meshes : {false, true}) {
    Builder b;
    for (int i = -2; i < 20; ++i) {
      std::vector<Vec3> corners = CornersOf(Splat(1));
      for (Vec3& corner : corners) {
        const Quat turn = FromRotationVector({0, 0, kBend * (i + (corner.x + 1) / 2)});
        corner = Rotate(turn, {0, corner.y > 0 ? -kRadius : -kRadius - 0.3F, corner.z});
      }
      b.Static(meshes ? b.Add(ClosedMesh(corners)) : b.Add(ConvexHullDef{corners}),
               {0, kRadius, 0});
    }
    std::vector<BodyId> ids;
    for (const Mover& mover : Movers(0.1F, 0))
      ids.push_back(Launch(b, mover, {}, {0, 0.103F, 0}, {6, 0, 0}));
    b.Step(50);
    for (const BodyId id : ids) {
      const double energy =
          LengthSquared(b[id].linear_velocity) / 2 + kGravity * (b[id].position.y - 0.1);
      EXPECT_NEAR(energy, 0.985 * 18, 0.02 * 18) << meshes << ' ' << id - ids[0];
    }
  }
}

// The sides of the floor's tiles are flush with the block's, but hidden.
TEST(Seams, TheCornerOfABlockOnATiledFloorIsSolid) {
  Random random(8);
  for (const Tile tile : {Tile::kBox, Tile::kHull, Tile::kClosedMesh}) {
    Builder b;
    for (int i = 0; i < 16; ++i) {
      const Vec3 center = {i % 4 - 1.5F, i == 10 ? 0.3F : 0, std::floor(i / 4.0F) - 1.5F};
      Tiling{}.AddTile(b, tile, center, 0.5F);
    }
    std::vector<std::pair<BodyId, float>> pucks;
    for (int i = 0; i < 40; ++i) {
      const Vec3 way = Rotate(FromRotationVector({0, random.Between(-1.4F, -0.2F), 0}), {1, 0, 0});
      const float radius = random.Between(0.1F, 0.3F);
      pucks.emplace_back(Launch(b, {"puck", CylinderDef{radius, 0.1F}}, {},
                                Vec3{0, 0.1F, 0} - 0.6F * way, random.Between(0.5F, 3) * way),
                         radius);
    }
    for (int tick = 0; tick < 70; ++tick) {
      b.Step();
      for (const auto& [id, radius] : pucks) {
        const Vec3 place = b[id].position - Position{};
        ASSERT_GT(Length(Scale(place, {1, 0, 1})), radius - 2e-3F) << static_cast<int>(tile);
      }
    }
  }
}

// One field of rolling hills, or the same cut into 36 bodies.
void AddHills(Builder& b, uint32_t cells_in_a_body) {
  constexpr float kCell = 0.5F;
  for (uint32_t row = 0; row < 24; row += cells_in_a_body) {
    for (uint32_t column = 0; column < 24; column += cells_in_a_body) {
      const Vec3 corner = kCell * Vec3{static_cast<float>(column), 0, static_cast<float>(row)};
      const auto height = [&](float x, float z) {
        return 0.2F * std::sin(corner.x + x) * std::cos(0.8F * (corner.z + z));
      };
      b.Static(b.Add(Field(cells_in_a_body, kCell, height)), Position{} + corner);
    }
  }
}

// Bumps make the two paths differ a little, but a seam that caught would cost metres a second.
TEST(Seams, HillsInManyBodiesActAsInOne) {
  Builder whole;
  Builder cut;
  AddHills(whole, 24);
  AddHills(cut, 4);
  Random random(2);
  std::vector<std::pair<BodyId, BodyId>> twins;
  for (int trial = 0; trial < SeedCount(); ++trial) {
    for (const Mover& mover : Movers(0.1F, random.Between(0, 1))) {
      const Vec3 start = {kPi, 0.14F, random.Between(4, 7)};
      const Vec3 velocity = {random.Between(2.5F, 4), 0, random.Between(-1, 1)};
      twins.emplace_back(Launch(whole, mover, {}, start, velocity),
                         Launch(cut, mover, {}, start, velocity));
    }
  }
  whole.Step(80);
  cut.Step(80);
  for (const auto& [one, other] : twins) {
    EXPECT_NEAR(Length(cut[other].linear_velocity), Length(whole[one].linear_velocity), 0.15);
  }
}

TEST(Seams, ACrateSlidesAlongATiledWallOnAnUnevenlyLaidFloor) {
  for (const Tile tile : kTiles) {
    Builder b({.gravity = {0, -kGravity, -3}});
    Random random(4);
    for (int i = 0; i < 40; ++i) {
      const int row = i / 2;
      const Vec3 center = {0.5F * (row - 1), random.Between(-4e-4F, 4e-4F), 0.5F * (i % 2)};
      Tiling{}.AddTile(b, tile, center, 0.25F);
    }
    Tiling{.tile = tile, .rotation = kAlongZ}.AddTo(b);
    std::vector<BodyId> ids;
    for (const Mover& mover : Movers(0.2F, 0)) {
      if (!mover.rolls) ids.push_back(Launch(b, mover, {}, {0, 0.201F, 0.41F}, {5, 0, 0}));
    }
    b.Step(90);
    for (const BodyId id : ids) {
      EXPECT_NEAR(b[id].linear_velocity.x, 5, 0.05) << static_cast<int>(tile) << ' ' << id - ids[0];
      EXPECT_NEAR(b[id].position.y, 0.2, 2e-3) << static_cast<int>(tile) << ' ' << id - ids[0];
    }
  }
}

TEST(Seams, ACrateSlidesOverSlats) {
  for (const Tile tile : {Tile::kBox, Tile::kHull, Tile::kSheet, Tile::kClosedMesh}) {
    Builder b;
    Tiling{.tile = tile, .size = 0.2F, .columns = 30, .crack = 0.04F}.AddTo(b);
    std::vector<BodyId> ids;
    for (const Mover& mover : Movers(0.25F, 0)) {
      if (!mover.rolls) ids.push_back(Launch(b, mover, {}, {0.3F, 0.25F, 0}, {3, 0, 0}));
    }
    b.Step(90);
    for (const BodyId id : ids) {
      EXPECT_THAT(b[id].linear_velocity, Near(Vec3{3, 0, 0}, 0.02))
          << static_cast<int>(tile) << ' ' << id - ids[0];
    }
  }
}

TEST(Seams, ABallRunsAlongRailsOfManyLengths) {
  const std::array<ShapeDef, 3> rails = {BoxDef{{0.02F, 0.25F, 0.02F}}, CylinderDef{0.02F, 0.25F},
                                         CapsuleDef{0.02F, 0.25F}};
  for (const ShapeDef& rail : rails) {
    Builder b;
    const ShapeId shape = b.Add(rail);
    for (int i = 0; i < 20; ++i) {
      for (const double x : {-0.08, 0.08}) b.Static(shape, {x, 0, 0.5 * i}, kAlongZ);
    }
    const float height = std::holds_alternative<BoxDef>(rail) ? 0.1F : std::sqrt(0.008F);
    const BodyId id = Launch(b, {"ball", SphereDef{0.1F}}, {}, {0, height, 0}, {0, 0, 4.3F});
    b.Step(120);
    EXPECT_THAT(b[id].linear_velocity, Near(Vec3{0, 0, 4.3F}, 0.01)) << rail.index();
  }
}

TEST(Seams, AnEdgeCatchesOnceItsNeighbourIsNotSolidToTheBody) {
  for (const bool solid : {true, false}) {
    Builder b({.gravity = {}});
    const ShapeId tile = b.Cube();
    b.Add({.properties = {.shape = tile, .motion = Motion::kStatic, .mask = solid ? 1U : 0U},
           .position = {-0.5, -0.5, 0}});
    b.Static(tile, {0.5, -0.5, 0});
    const BodyId id = Launch(b, {"box", BoxDef{Splat(0.1F)}}, {}, {-0.15F, 0.095F, 0}, {4, 0, 0});
    b.Step(5);
    EXPECT_EQ(b[id].linear_velocity.x > 3.99F, solid);
  }
}

TEST(Seams, ABallTouchesOnlyTheTileThatItLandsOn) {
  Builder b;
  const ShapeId tile = b.Cube();
  b.Static(tile, {-0.5, -0.5, 0});
  b.Add({.properties = {.shape = tile, .motion = Motion::kStatic, .restitution = 1},
         .position = {0.5, -0.5, 0}});
  const BodyId dull = b.Dynamic(b.Sphere(0.1F), {-0.005, 0.6, -0.2});
  const BodyId lively = b.Dynamic(b.Sphere(0.1F), {0.005, 0.6, 0.2});
  b.Step(38);
  EXPECT_THAT(b[dull].position - Position{}, Near(Vec3{-0.005F, 0.1F, -0.2F}, 1e-3));
  EXPECT_THAT(b[lively].position - Position{}, Near(Vec3{0.005F, 0.6F, 0.2F}, 0.02));
}

}  // namespace
}  // namespace taut::testing
