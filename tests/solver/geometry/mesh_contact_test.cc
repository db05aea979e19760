#include <gtest/gtest.h>

#include "tests/solver/geometry/fixtures.h"

namespace taut::fixtures {
namespace {

MeshDef Hills(float roughness) {
  Dice dice(9);
  return Terrain(8, 0.7F, [&](float, float) { return dice.Between(-roughness, roughness); });
}

// Lowers the shape from above until it is `gap` from the mesh.
PlacedShape Lowered(const MeshDef& mesh, PlacedShape shape, float gap) {
  for (int step = 0; step < 100; ++step) {
    const float excess = TrueSeparation(mesh, shape) - gap;
    if (excess < 1e-4F) break;
    shape.position.y -= excess;
  }
  return shape;
}

TEST(MeshContact, SeamsGiveOnlyTheUpNormal) {
  const MeshDef ground = FlatGround(40, 0.5F);
  const std::vector<std::pair<PlacedShape, int>> sliders = {
      {{Make(SphereDef{0.3F}), 0.3F * kUp}, 1},
      {{Make(CapsuleDef{0.2F, 0.6F}), 0.2F * kUp, FromRotationVector({0, 0, kPi / 2})}, 2},
      {{Make(BoxDef{Splat(0.5F)}), 0.5F * kUp}, 4},
      {{Make(ConvexHullDef{BoxCorners({0.1F, 0.1F, 0.8F})}), 0.1F * kUp}, 4}};
  for (const Geometry* mesh : {Make(ground), Make(Unshared(ground))}) {
    for (const auto& [slider, points] : sliders) {
      for (const float heading : {0.0F, kPi / 6, kPi / 4, kPi / 2, 4.0F}) {
        const Vec3 step = Rotate(FromRotationVector(heading * kUp), {0.1F, 0, 0});
        for (int tick = 0; tick < 80; ++tick) {
          const float gap = std::array{0.0F, -0.003F, 0.001F}[tick % 3];
          const Collision collision =
              CollideOnce({mesh}, Moved(slider, static_cast<float>(tick) * step + gap * kUp),
                          step - 0.0027F * kUp);
          ASSERT_EQ(collision.count, 1);
          ASSERT_LT(Length(collision.manifolds[0].normal - kUp), 1e-6F);
          ASSERT_EQ(collision.manifolds[0].count, points);
          ASSERT_NEAR(LeastSeparation(collision, step), gap, 1e-5);
        }
      }
    }
  }
}

TEST(MeshContact, SeamsOfATiltedSheetDoNotCatch) {
  Dice dice(1);
  for (int trial = 0; trial < 20; ++trial) {
    // Rounding far from the origin bends every edge a little, one way or the other.
    const Quat tilt = dice.Rotation();
    const Vec3 center = dice.InCube(300);
    MeshDef sheet = FlatGround(16, 0.5F);
    for (Vec3& vertex : sheet.vertices) vertex = center + Rotate(tilt, vertex);
    const Geometry* mesh = Make(sheet);
    const Geometry* body = dice.Convex(kConvexKinds[trial % 4], 0.5F);
    const Vec3 up = Rotate(tilt, kUp);
    for (int tick = 0; tick < 100; ++tick) {
      const Vec3 place = Rotate(tilt, Scale(dice.InCube(2), {1, 0, 1}));
      const float height = Extent({body, {}, tilt}, -up) - 0.001F;
      const Collision collision =
          CollideOnce({mesh, -(center + place + height * up)}, {body, {}, tilt}, 0.05F * place);
      ASSERT_GE(collision.count, 1) << trial;
      for (const LocalManifold& manifold : ManifoldsOf(collision))
        ASSERT_LT(Length(manifold.normal - up), 3e-3F);
    }
  }
}

TEST(MeshContact, RoughGroundIsMetAtItsTrueDistance) {
  Dice dice(2);
  for (const float roughness : {0.02F, 0.1F, 0.5F}) {
    const MeshDef hills = Hills(roughness);
    const Geometry* mesh = Make(hills);
    for (int trial = 0; trial < 120; ++trial) {
      SCOPED_TRACE(testing::Message() << roughness << " " << trial);
      const PlacedShape body = Lowered(
          hills,
          {dice.Convex(kConvexKinds[trial % 4], 0.5F), dice.InCube(1) + 3 * kUp, dice.Rotation()},
          0.005F);
      const Collision collision = CollideOnce({mesh}, body);
      EXPECT_NEAR(LeastSeparation(collision), 0.005F, 1e-3);
      const PlacedShape sunk = Moved(body, -0.015F * kUp);
      const float separation = TrueSeparation(hills, sunk);
      // One triangle alone could be left sideways, which is shorter than the way out of the ground.
      const float reported = LeastSeparation(CollideOnce({mesh}, sunk));
      EXPECT_LT(reported, separation + 1e-3F);
      EXPECT_GT(reported, -0.011F);
      const PlacedShape raised = Moved(body, 0.3F * kUp);
      const Collision apart = CollideOnce({mesh}, raised);
      EXPECT_LE(apart.clearance, TrueSeparation(hills, raised) + 1e-5F);
      if (apart.count == 0) {
        EXPECT_GE(apart.clearance, kMargin);
      }
    }
  }
}

// A closed mesh and the solid that it bounds, with a body `gap` away along `normal`.
struct Beside {
  PlacedShape solid, mesh, body;
  Vec3 normal;

  Beside(Dice& dice, int trial, float gap) {
    solid = {dice.Convex(trial % 8 < 4 ? ShapeKind::kBox : ShapeKind::kHull, 1.5F), dice.InCube(1),
             dice.Rotation()};
    mesh = {Make(SurfaceOf(*solid.geometry)), solid.position, solid.rotation};
    body = {dice.Convex(kConvexKinds[trial % 4], 0.5F), solid.position + 4 * dice.Direction(),
            dice.Rotation()};
    const float distance = TrueSeparation(solid, body, &normal);
    body.position -= (distance - gap) * normal;
  }
};

TEST(MeshContact, EdgesAndCornersCollideAsTheSolidDoes) {
  Dice dice(3);
  for (int trial = 0; trial < 2000; ++trial) {
    const Beside scene(dice, trial, dice.Between(-0.01F, 0.015F));
    ASSERT_NEAR(LeastSeparation(CollideOnce(scene.mesh, scene.body)),
                TrueSeparation(scene.solid, scene.body), 4e-3)
        << trial;
  }
}

TEST(MeshContact, AMillimetreToSpareGivesNoPush) {
  Dice dice(4);
  for (int trial = 0; trial < 3000; ++trial) {
    const Beside scene(dice, trial, 0.001F);
    const Vec3 travel =
        std::ldexp(0.01F, trial % 9) * Normalized(Cross(scene.normal, dice.Direction()));
    const Collision collision =
        CollideOnce(scene.mesh, Moved(scene.body, -dice.Between(0, 1.2F) * travel), travel);
    ASSERT_GE(LeastSeparation(collision, travel, 0), 0) << trial;
    ASSERT_GE(LeastSeparation(collision, travel, 1), 0) << trial;
  }
}

TEST(MeshContact, AComingHitIsDescribedWhereItHappens) {
  Dice dice(5);
  for (int trial = 0; trial < 2000; ++trial) {
    const Beside scene(dice, trial, 0);
    const Vec3 travel = std::ldexp(0.1F, trial % 7) * (0.8F * dice.Direction() - scene.normal);
    const float time = dice.Between(0.1F, 0.6F);
    const PlacedShape further = Moved(scene.body, 0.02F * Normalized(travel));
    if (TrueSeparation(scene.solid, further) > -0.002F) continue;  // a graze
    const Collision collision = CollideOnce(scene.mesh, Moved(scene.body, -time * travel), travel);
    ASSERT_NEAR(LeastSeparation(collision, travel, time), 0, 3e-3) << trial;
  }
}

TEST(MeshContact, ABoxOverALedgeRestsOnItsRim) {
  const Geometry* table = Make(SurfaceOf(*Make(BoxDef{{2, 1, 2}})));
  const Collision collision = CollideOnce({table}, {Make(BoxDef{Splat(0.5F)}), {1.8F, 1.5F, 0.3F}});
  ASSERT_EQ(collision.count, 1);
  const LocalManifold& manifold = collision.manifolds[0];
  ASSERT_EQ(manifold.count, 4);
  for (const Vec3& point : manifold.points) {
    EXPECT_NEAR(std::fabs(point.x - 1.65F), 0.35F, 1e-3);
    EXPECT_NEAR(std::fabs(point.z - 0.3F), 0.5F, 1e-3);
  }
}

TEST(MeshContact, ABoxPressedAgainstAStepIsNotLiftedOntoIt) {
  const Geometry* step = Make(FlatGround(8, 0.5F));
  const Geometry* block = Make(SurfaceOf(*Make(BoxDef{{2, 1, 2}})));
  const Geometry* box = Make(BoxDef{Splat(0.5F)});
  for (const PlacedShape& mesh : {PlacedShape{step}, PlacedShape{block, -kUp}}) {
    for (const float z : {0.0F, 0.1F, 1.5F}) {
      const Collision collision = CollideOnce(mesh, {box, {2.498F, 0.45F, z}});
      ASSERT_GE(collision.count, 1);
      for (const LocalManifold& manifold : ManifoldsOf(collision))
        EXPECT_LT(manifold.normal.y, 1e-3F);
      EXPECT_NEAR(LeastSeparation(collision), -0.002F, 1e-4);
    }
  }
}

TEST(MeshContact, ABoxSunkInTheFloorMeetsTheWallWithAllItsCorners) {
  MeshDef room = SurfaceOf(*Make(BoxDef{{2, 1, 2}}));
  std::ranges::reverse(room.indices);
  const Collision collision =
      CollideOnce({Make(room)}, {Make(BoxDef{Splat(0.5F)}), {1.45F, -0.502F, 0.2F}}, {0.1F, 0, 0});
  ASSERT_EQ(collision.count, 2);
  for (const LocalManifold& manifold : ManifoldsOf(collision)) EXPECT_EQ(manifold.count, 4);
}

TEST(MeshContact, TheCentroidDecidesWhichSideABodyIsOn) {
  Dice dice(6);
  for (const float cell : {0.1F, 3.0F}) {
    const Geometry* mesh = Make(FlatGround(40, cell));
    for (int trial = 0; trial < 100; ++trial) {
      PlacedShape body = {dice.Convex(kConvexKinds[trial % 4], 0.5F), dice.InCube(0.5F),
                          dice.Rotation()};
      body.position.y = 0.01F - Rotate(body.rotation, body.geometry->centroid).y;
      const Collision collision = CollideOnce({mesh}, body);
      ASSERT_EQ(collision.count, 1) << trial;
      EXPECT_LT(Length(collision.manifolds[0].normal - kUp), 2e-3F);
      EXPECT_LT(LeastSeparation(collision), -0.25F * body.geometry->inner_radius);
      EXPECT_EQ(CollideOnce({mesh}, Moved(body, -0.02F * kUp)).count, 0);
    }
  }
}

TEST(MeshContact, APlankThatReachesUnderASheetIsNotPulledThrough) {
  const PlacedShape plank = {
      Make(BoxDef{{2, 0.02F, 0.2F}}), {2.3F, 0.2F, 0}, FromRotationVector({0, 0, kPi / 4})};
  EXPECT_EQ(CollideOnce({Make(FlatGround(8, 0.5F))}, plank).count, 0);
}

TEST(MeshContact, AWallIsNotCrowdedOutByARoughFloor) {
  MeshDef level = Terrain(20, 0.05F, [](float x, float z) {
    return 0.5F - std::sqrt(Max(0.25F - x * x - z * z, 0.15F));
  });
  const uint32_t first = level.vertices.size();
  level.vertices.insert(level.vertices.end(), {{0.51F, 0, -1}, {0.51F, 0, 1}, {0.51F, 2, 0}});
  level.indices.insert(level.indices.end(), {first, first + 1, first + 2});
  const Collision collision = CollideOnce({Make(level)}, {Make(SphereDef{0.5F}), 0.5F * kUp});
  EXPECT_EQ(collision.count, kMaxSurfaceManifolds);
  EXPECT_TRUE(std::ranges::any_of(ManifoldsOf(collision), [](const LocalManifold& manifold) {
    return manifold.normal.x < -0.99F;
  }));
}

}  // namespace
}  // namespace taut::fixtures
