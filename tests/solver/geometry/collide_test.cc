// Convex contacts whose answers are known.
#include <gtest/gtest.h>

#include "tests/solver/geometry/fixtures.h"

namespace taut::fixtures {
namespace {

const Quat kLying = FromRotationVector({0, 0, kPi / 2});

void ExpectManifold(const Collision& collision, const Vec3& normal, float separation,
                    const std::vector<Vec3>& points, float tolerance = 1e-3F) {
  ASSERT_EQ(collision.count, 1);
  const LocalManifold& manifold = collision.manifolds[0];
  EXPECT_LT(Length(manifold.normal - normal), 1e-4F);
  ASSERT_EQ(manifold.count, points.size());
  for (int i = 0; i < manifold.count; ++i) {
    EXPECT_NEAR(manifold.separations[i], separation, 1e-4);
    float nearest = kInfinity;
    for (int j = 0; j < manifold.count; ++j) {
      nearest = Min(nearest, Length(manifold.points[j] - points[i]));
    }
    EXPECT_LT(nearest, tolerance) << "point " << i;
  }
}

std::vector<Vec3> Rectangle(float low_x, float high_x, float low_z, float high_z, float y) {
  return {{low_x, y, low_z}, {low_x, y, high_z}, {high_x, y, low_z}, {high_x, y, high_z}};
}

// As a box, then as a hull.
std::array<const Geometry*, 2> Boxes(const Vec3& half) {
  return {Make(BoxDef{half}), Make(ConvexHullDef{BoxCorners(half)})};
}

TEST(Collide, Spheres) {
  ExpectManifold(
      CollideOnce({Make(SphereDef{1}), {1, 0, 0}}, {Make(CapsuleDef{4.1F, 0}), {4, 4, 0}}),
      {0.6F, 0.8F, 0}, -0.1F, {{1.6F, 0.8F, 0}});
}

TEST(Collide, CapsulesSideBySideTouchAtBothEndsOfTheirOverlap) {
  const Geometry* capsule = Make(CapsuleDef{0.1F, 0.5F});
  ExpectManifold(CollideOnce({capsule}, {capsule, {0.19F, 0.3F, 0}}), {1, 0, 0}, -0.01F,
                 {{0.1F, -0.2F, 0}, {0.1F, 0.5F, 0}});
  ExpectManifold(CollideOnce({capsule}, {capsule, {0, 1.2F, 0}}), kUp, 0, {{0, 0.6F, 0}});
  ExpectManifold(CollideOnce({capsule}, {capsule, {0, 0.2F, 0.2F}, kLying}), {0, 0, 1}, 0,
                 {{0, 0.2F, 0.1F}});
}

TEST(Collide, ACapsuleLyingOnAFaceOrAnEdgeGetsTwoPoints) {
  const Geometry* capsule = Make(CapsuleDef{0.1F, 0.5F});
  for (const Geometry* box : Boxes({1, 1, 1})) {
    ExpectManifold(CollideOnce({box}, {capsule, {0.8F, 1.1F, 0}, kLying}), kUp, 0,
                   {{0.3F, 1, 0}, {1, 1, 0}}, 0.01F);
    ExpectManifold(CollideOnce({capsule, {0, 1.1F, 0}, kLying}, {box}), -kUp, 0,
                   {{-0.5F, 1, 0}, {0.5F, 1, 0}});
    ExpectManifold(CollideOnce({box}, {capsule, {1.06F, 0, 1.08F}}), {0.6F, 0, 0.8F}, 0,
                   {{1, -0.5F, 1}, {1, 0.5F, 1}});
  }
}

TEST(Collide, StackedBoxesTouchAtTheCornersOfTheirOverlap) {
  for (const Geometry* lower : Boxes(Splat(0.5F))) {
    for (const Geometry* upper : Boxes(Splat(0.5F))) {
      for (const float gap : {-0.01F, 0.0F, 0.01F}) {
        ExpectManifold(CollideOnce({lower}, {upper, {0, 1 + gap, 0}}), kUp, gap,
                       Rectangle(-0.5F, 0.5F, -0.5F, 0.5F, 0.5F));
        ExpectManifold(CollideOnce({lower}, {upper, {0.55F, 1 + gap, -0.55F}}), kUp, gap,
                       Rectangle(0.05F, 0.5F, -0.5F, -0.05F, 0.5F));
      }
    }
  }
}

TEST(Collide, ManySidedFacesKeepFourPointsFarApart) {
  const Geometry* drum = Make(ConvexHullDef{Prism(32, 1, 0.5F)});
  for (const Geometry* below : {drum, Make(BoxDef{{3, 0.5F, 3}})}) {
    const Collision collision =
        CollideOnce({below}, {drum, 0.999F * kUp, FromRotationVector(0.1F * kUp)});
    ASSERT_EQ(collision.count, 1);
    const LocalManifold& manifold = collision.manifolds[0];
    ASSERT_EQ(manifold.count, 4);
    for (int i = 0; i < 4; ++i) {
      EXPECT_NEAR(manifold.separations[i], -0.001F, 1e-5);
      EXPECT_NEAR(Length(manifold.points[i] - 0.5F * kUp), 1, 0.01);
      EXPECT_GT(Length(manifold.points[i] - manifold.points[(i + 1) % 4]), 1);
    }
  }
  ExpectManifold(CollideOnce({Make(CapsuleDef{0.1F, 2}), 0.6F * kUp, kLying}, {drum}), -kUp, 0,
                 {{-1, 0.5F, 0}, {1, 0.5F, 0}}, 3e-3F);
}

TEST(Collide, ASmallBoxRestsAnywhereOnAHugeFloor) {
  Dice dice(1);
  for (const Geometry* floor : Boxes({200, 1, 200})) {
    for (const Geometry* box : Boxes(Splat(0.025F))) {
      for (int trial = 0; trial < 50; ++trial) {
        const Vec3 position = Scale(dice.InCube(199), {1, 0, 1}) - 1.024F * kUp;
        ExpectManifold(CollideOnce({floor, position}, {box}), kUp, -0.001F,
                       Rectangle(-0.025F, 0.025F, -0.025F, 0.025F, -0.024F));
      }
    }
  }
}

TEST(Collide, CrossedEdgesTouchAtOnePoint) {
  const float reach = std::sqrt(0.5F);
  for (const Geometry* cube : Boxes(Splat(0.5F))) {
    ExpectManifold(
        CollideOnce({cube, {}, FromRotationVector({kPi / 4, 0, 0})},
                    {cube, {0.1F, 2 * reach - 0.001F, 0.2F}, FromRotationVector({0, 0, kPi / 4})}),
        kUp, -0.001F, {{0.1F, reach, 0}}, 3e-3F);
  }
}

TEST(Collide, ATremblingStackKeepsItsPoints) {
  Dice dice(2);
  for (const Geometry* cube : Boxes(Splat(0.5F))) {
    const PlacedShape upper = {cube, {0.02F, 0.999F, 0.01F}, FromRotationVector({0, 0.6F, 0})};
    const LocalManifold first = CollideOnce({cube}, upper).manifolds[0];
    CollideCache cache;
    for (int tick = 0; tick < 200; ++tick) {
      PlacedShape shaken = Moved(upper, dice.InCube(1e-5F));
      shaken.rotation = FromRotationVector(dice.InCube(2e-5F)) * shaken.rotation;
      Collision collision;
      Collide({{cube}, shaken, {}, kMargin}, cache, collision);
      ExpectManifold(collision, kUp, -0.001F, {first.points.begin(), first.points.end()});
    }
  }
}

TEST(Collide, BoxesThatMeetOnlyAlongAnEdgeGetNoPatch) {
  Dice dice(3);
  const Geometry* cube = Make(BoxDef{Splat(0.5F)});
  for (int trial = 0; trial < 300; ++trial) {
    const Vec3 position = Vec3{1, 1, trial % 2 == 0 ? 0.0F : 1.0F} + dice.InCube(5e-4F);
    ASSERT_EQ(CollideOnce({cube}, {cube, position, FromRotationVector(dice.InCube(5e-4F))}).count,
              0)
        << trial;
  }
  EXPECT_EQ(CollideOnce({cube}, {cube, {1.1F, 1.1F, 0}}, {-0.5F, -0.5F, 0}).count, 1);
}

TEST(Collide, ABoxSlidesFromOneSlabToTheNext) {
  const Geometry* slab = Make(BoxDef{{2, 0.5F, 2}});
  const Geometry* cube = Make(BoxDef{Splat(0.5F)});
  for (int step = 0; step < 50; ++step) {
    const float x = 0.013F * static_cast<float>(step) - 2.7F;
    const Collision collision = CollideOnce({slab}, {cube, {x, 0.9995F, 0}}, {0.1F, -0.0027F, 0});
    if (collision.count > 0) {
      EXPECT_EQ(collision.manifolds[0].normal, kUp) << x;
    }
  }
}

}  // namespace
}  // namespace taut::fixtures
