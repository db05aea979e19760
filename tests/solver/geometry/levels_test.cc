// Materials, moving surfaces, fast bodies and determinism, for every kind of shape.
#include <cmath>

#include "gtest/gtest.h"
#include "solver/geometry/geometry.h"
#include "tests/solver/geometry/scenery.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/threads.h"

namespace taut::testing {
namespace {

// Flat for 16 m from the origin, with one material below x = 8 and another above.
std::vector<ShapeDef> TwoToneFloors(const Material& low, const Material& high) {
  HeightFieldDef field = Field(16, 1);
  field.materials = {low, high};
  for (uint32_t i = 0; i < 512; ++i) field.triangle_materials.push_back(i / 2 % 16 < 8 ? 0 : 1);
  MeshDef mesh = Terrain(16, 1, [](float, float) { return 0.0F; });
  for (Vec3& vertex : mesh.vertices) vertex += {8, 0, 8};
  mesh.materials = field.materials;
  for (size_t i = 0; i < mesh.indices.size(); i += 3) {
    const auto x = [&](size_t k) { return mesh.vertices[mesh.indices[i + k]].x; };
    mesh.triangle_materials.push_back(x(0) + x(1) + x(2) < 24 ? 0 : 1);
  }
  CompoundDef tiles = Tiles(16, 1);
  for (CompoundChild& child : tiles.children) child.material = child.position.x < 8 ? low : high;
  return {field, mesh, tiles};
}

TEST(Materials, SlidingDistanceFollowsEachFriction) {
  for (const ShapeDef& floor : TwoToneFloors({.friction = 0.01F}, {})) {
    Builder b;
    b.Add({.properties = {.shape = b.Add(floor), .motion = Motion::kStatic, .friction = 0.25F}});
    const BodyId id = b.Add({.properties = {.shape = b.Box(0.1F, 0.02F, 0.1F), .friction = 1},
                             .position = {2, 0.02, 4.5},
                             .linear_velocity = {7, 0, 0}});
    b.Step(200);
    // v^2 = 2 g (0.1 * 6 + 0.5 * rest). The next tile may bear the whole load from the tick in
    // which the front reaches it, which is up to 0.2 m early.
    const double tolerance = std::holds_alternative<CompoundDef>(floor) ? 0.16 : 0.06;
    EXPECT_NEAR(b[id].position.x, 8 + (49 / (2 * kGravity) - 0.6) / 0.5, tolerance)
        << floor.index();
  }
}

TEST(Materials, BounceFollowsEachRestitution) {
  for (const ShapeDef& floor : TwoToneFloors({.restitution = 0.8F}, {.restitution = 0})) {
    Builder b;
    b.Add({.properties = {.shape = b.Add(floor), .motion = Motion::kStatic, .restitution = 0.5F}});
    const BodyId lively = b.Dynamic(b.Sphere(0.2F), {4.3, 3.2, 4.5});
    const BodyId dead = b.Dynamic(b.Sphere(0.2F), {12.3, 3.2, 4.5});
    b.Step(60);
    double peak = 0;
    for (int tick = 0; tick < 60; ++tick) {
      b.Step();
      peak = std::max(peak, b[lively].position.y - 0.2);
      ASSERT_NEAR(b[dead].position.y, 0.2, 2e-3);
    }
    EXPECT_NEAR(peak, 0.64 * 3, 0.05) << floor.index();
  }
}

TEST(Materials, BodyOnTwoHasAContactWithEach) {
  for (const ShapeDef& floor : TwoToneFloors({.id = 5}, {.id = 6})) {
    Builder b;
    b.Static(b.Add(floor), {});
    const BodyId id =
        b.Add({.properties = {.shape = b.Cube(0.3F), .mass = 10}, .position = {8, 0.3, 4.5}});
    b.Step(25);
    const std::vector<Contact> contacts = Must(b.world.GetContacts(id));
    ASSERT_EQ(contacts.size(), 2);
    for (const Contact& contact : contacts) {
      EXPECT_GT(std::fabs(contact.point.x - 8), 0.1);
      EXPECT_NEAR(contact.force.y, 5 * kGravity, 0.5);
    }
  }
}

TEST(Materials, SledStopsByTheMeanFrictionOfItsRunners) {
  Builder b;
  b.Update(b.Floor(), [](BodyProperties& p) { p.friction = 1; });
  const BoxDef runner = {{0.2F, 0.005F, 0.5F}};
  const CompoundDef sled = {{{runner, {-1, 0, 0}, {}, {.friction = 0.04F}},
                             {runner, {1, 0, 0}, {}, {.friction = 0.16F}}}};
  const BodyId id = b.Dynamic(b.Add(sled), {0, 0.005, 0}, {-5, 0, 0});
  b.Step(150);
  EXPECT_NEAR(b[id].position.x, -25 / (2 * 0.3 * kGravity), 0.03);
}

// Flat at y = 0 and 200 m wide, about the origin or from it.
std::array<std::pair<ShapeDef, Vec3>, 3> Decks() {
  return {{{Terrain(100, 2, [](float, float) { return 0.0F; }), {6, 0, 3}},
           {Field(100, 2), {6, 0, 3}},
           {Tiles(50, 4), {6, 0, 3}}}};
}

TEST(MovingSurface, CarriesItsRiders) {
  for (const auto& [def, seat] : Decks()) {
    Builder b;
    const Vec3 velocity = {1, 0.5F, -0.5F};
    const Vec3 spin = {0, 0.2F, 0};
    const BodyId deck = b.Add({.properties = {.shape = b.Add(def),
                                              .motion = Motion::kKinematic,
                                              .center_of_mass = Vec3{}},
                               .linear_velocity = velocity,
                               .angular_velocity = spin});
    const std::array<std::pair<ShapeDef, Vec3>, 3> riders = {
        {{BoxDef{Splat(0.3F)}, seat + Vec3{0, 0.3F, 0}},
         {CylinderDef{0.3F, 0.3F}, seat + Vec3{2, 0.3F, 1}},
         {Table(), seat + Vec3{0, 0, 4}}}};
    std::vector<BodyId> ids;
    ids.reserve(riders.size());
    for (const auto& [rider, place] : riders) {
      ids.push_back(b.Add({.properties = {.shape = b.Add(rider)},
                           .position = Position{} + place,
                           .linear_velocity = velocity + Cross(spin, place),
                           .angular_velocity = spin}));
    }
    b.Step(300);
    for (size_t i = 0; i < ids.size(); ++i) {
      const Vec3 place = Unrotate(b[deck].rotation, b[ids[i]].position - b[deck].position);
      EXPECT_THAT(place, Near(riders[i].second, 0.02)) << def.index() << ' ' << i;
      EXPECT_NEAR(place.y, riders[i].second.y, 1e-3);
    }
  }
}

TEST(MovingSurface, FarEndOfATurningOneBatsWhatItMeets) {
  for (const auto& [def, seat] : Decks()) {
    Builder b({.gravity = {}});
    const BodyId deck = b.Add({.properties = {.shape = b.Add(def),
                                              .motion = Motion::kKinematic,
                                              .center_of_mass = Vec3{}},
                               .angular_velocity = {0, 0, 1}});
    std::vector<BodyId> ids;
    for (const ShapeDef& body : {ShapeDef(SphereDef{0.1F}), ShapeDef(CylinderDef{0.1F, 0.1F})}) {
      ids.push_back(b.Dynamic(b.Add(body), {80, 7, 11.0 + 4 * static_cast<double>(ids.size())}));
    }
    for (int tick = 0; tick < 12; ++tick) {
      b.Step();
      for (const BodyId id : ids) {
        ASSERT_GT(Unrotate(b[deck].rotation, b[id].position - Position{}).y, 0.05) << tick;
        if (tick < 4) {
          ASSERT_EQ(b[id].linear_velocity, Vec3{});
        }
      }
    }
    EXPECT_NEAR(Length(b[ids[0]].linear_velocity), 80, 3) << def.index();
  }
}

TEST(FastSolids, NeverPassAThinWall) {
  CompoundDef slats;
  for (int i = 0; i < 100; ++i) {
    slats.children.push_back({BoxDef{{0.5F, 0.01F, 50}}, {static_cast<float>(i), -0.01F, 50}});
  }
  const std::array<ShapeDef, 4> walls = {
      Field(100, 1), slats, CompoundDef{{{CylinderDef{50, 0.01F}, {50, -0.01F, 50}}}},
      CompoundDef{{{BoxDef{{50, 0.01F, 50}}, {50, -0.01F, 50}}}}};
  const CompoundDef bolas = {
      {{SphereDef{0.05F}, {-0.3F, 0, 0}}, {BoxDef{Splat(0.04F)}, {0.3F, 0, 0}}}};
  const std::array<ShapeDef, 5> bullets = {CylinderDef{0.05F, 0.2F}, CylinderDef{0.2F, 0.02F},
                                           SphereDef{0.05F}, bolas, Table()};
  Random random(3);
  for (size_t wall = 0; wall < walls.size(); ++wall) {
    Builder b({.gravity = {}});
    b.Static(b.Add(walls[wall]), {-50, 0, -50});
    std::vector<BodyId> ids;
    ids.reserve(100);
    for (int i = 0; i < 100; ++i) {
      ids.push_back(b.Add({.properties = {.shape = b.Add(bullets[i % 5]), .no_collide_group = 1},
                           .position = Position{0, 5, 0} + random.Within(3),
                           .rotation = random.Rotation(),
                           .linear_velocity = Vec3{0, -200, 0} + random.Within(30),
                           .angular_velocity = random.Within(i < 50 ? 0 : 60)}));
    }
    for (int tick = 0; tick < 12; ++tick) {
      b.Step();
      for (size_t i = 0; i < ids.size(); ++i) {
        const BodyState state = b[ids[i]];
        const auto* compound = std::get_if<CompoundDef>(&bullets[i % 5]);
        for (const CompoundChild& child :
             compound != nullptr ? compound->children : std::vector<CompoundChild>(1)) {
          ASSERT_GT((state.position + Rotate(state.rotation, child.position)).y, 0)
              << "wall " << wall << ", bullet " << i << ", tick " << tick;
        }
      }
    }
  }
}

TEST(Projection, StopsEveryKindAtEveryGround) {
  const CompoundDef dumbbell = {{{SphereDef{0.3F}, {-1, 0, 0}}, {SphereDef{0.3F}, {1, 0, 0}}}};
  for (const Ground ground : kGrounds) {
    for (const ShapeDef& def : {ShapeDef(CylinderDef{0.5F, 0.3F}), ShapeDef(dumbbell)}) {
      Builder b;
      AddGround(b, ground);
      const GroupId group = Must(b.world.CreateGroup({}));
      const BodyId id = b.Dynamic(b.Add(def), {0, -3, 0});
      b.Join(kWorldBody, id, BallSocketDef{{0, -3, 0}}, group);
      Must(b.world.Teleport(id, {0, 2, 0}, {}));
      b.Step();
      Must(b.world.Teleport(id, {0, 2, 0}, {}));
      Must(b.world.Project(group, Projection::kPlain));
      const Aabb bounds = RotatedBounds(Must(Shape::Create(def))->geometry(), b[id].rotation);
      EXPECT_NEAR(b[id].position.y + bounds.min.y, 0, 2e-3) << static_cast<int>(ground);
    }
  }
}

// Rubble of every kind in a bowl of two materials, stirred by a turning mesh.
std::vector<uint64_t> HashesOfAllKinds(std::optional<SimdLevel> simd, bool rewind = false) {
  Builder b({}, simd);
  HeightFieldDef bowl = Field(40, 0.6F, [](float x, float z) {
    return 0.04F * ((x - 12) * (x - 12) + (z - 12) * (z - 12));
  });
  Random random(4);
  bowl.materials = {{.friction = 0.1F}, {.restitution = 0.4F}};
  for (int i = 0; i < 3200; ++i) bowl.triangle_materials.push_back(random.Below(2));
  b.Static(b.Add(bowl), {-12, 0, -12});
  b.Static(b.Add(Tiles(4, 0.5F)), {2, 1.5, 2});
  b.Add({.properties = {.shape = b.Add(Terrain(4, 0.7F, [](float x, float) { return 0.2F * x; })),
                        .motion = Motion::kKinematic},
         .position = {-2, 2, 0},
         .angular_velocity = {0, 1, 0}});
  const std::array shapes = {
      b.Sphere(0.3F),
      b.Cube(0.3F),
      b.Capsule(0.2F, 0.3F),
      b.Add(ConvexHullDef{{{0.5F, 0, 0}, {0, 0.5F, 0}, {0, 0, 0.5F}, Splat(-0.3F)}}),
      b.Add(CylinderDef{0.3F, 0.4F}),
      b.Add(CylinderDef{0.5F, 0.1F}),
      b.Add(Table())};
  std::vector<BodyId> ids;
  for (int i = 0; i < 294; ++i) {
    const int row = i / 7 % 7;
    const int layer = i / 49;
    ids.push_back(b.Add({.properties = {.shape = shapes[random.Below(shapes.size())]},
                         .position = {2.2 * (i % 7 - 3), 5 + 2.2 * layer, 2.2 * (row - 3)},
                         .rotation = random.Rotation(),
                         .linear_velocity = {0, -6, 0}}));
  }
  std::vector<uint64_t> hashes;
  for (int tick = 0; tick < 120; ++tick) {
    if (rewind && tick == 80) {
      const auto saved = b.world.Save();
      b.Step(10);
      b.world.Restore(*saved);
    }
    b.Step();
    hashes.push_back(b.world.hash());
  }
  EXPECT_EQ(b.world.hash(), b.world.RecomputeHash());
  for (const BodyId id : ids) EXPECT_GT(b[id].position.y, -0.1);
  return hashes;
}

TEST(AllKinds, GiveTheSameBitsForAnyThreadsAndInstructionsAndAfterARewind) {
  const std::vector<uint64_t> expected = HashesOfAllKinds({}, /*rewind=*/true);
  int threads = 1;
  for (const SimdLevel simd : SupportedSimdLevels()) {
    WithThreads(threads, [&] { EXPECT_EQ(HashesOfAllKinds(simd), expected); });
    threads += 3;
  }
}

}  // namespace
}  // namespace taut::testing
