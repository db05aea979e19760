// Every pair of convex kinds, in random poses, against brute force.
#include <gtest/gtest.h>

#include "tests/solver/geometry/fixtures.h"

namespace taut::fixtures {
namespace {

class ConvexPair : public testing::TestWithParam<std::tuple<ShapeKind, ShapeKind>> {
 protected:
  ShapeKind kind_a() const { return std::get<0>(GetParam()); }
  ShapeKind kind_b() const { return std::get<1>(GetParam()); }

  // Places two new shapes `gap` apart. `normal_` is then the way from A to B.
  void Place(float gap, float size_a = 0.5F, float size_b = 0.5F) {
    a_ = {dice_.Convex(kind_a(), size_a), {}, dice_.Rotation()};
    b_ = {dice_.Convex(kind_b(), size_b), 2 * (size_a + size_b) * dice_.Direction(),
          dice_.Rotation()};
    const float distance = TrueSeparation(a_, b_, &normal_);
    a_.position = (distance - gap) * normal_ - b_.position;
    b_.position = {};
  }

  // Each point is on A, and B's surface is its separation further on.
  void ExpectPointsOnSurfaces(const LocalManifold& manifold, float tolerance) const {
    EXPECT_NEAR(Length(manifold.normal), 1, 1e-5);
    ASSERT_GE(manifold.count, 1);
    for (int i = 0; i < manifold.count; ++i) {
      EXPECT_NEAR(DistanceToPoint(a_, manifold.points[i]), 0, tolerance);
      EXPECT_NEAR(
          DistanceToPoint(b_, manifold.points[i] + manifold.separations[i] * manifold.normal), 0,
          tolerance);
    }
  }

  Dice dice_{static_cast<uint32_t>(4 * static_cast<int>(kind_a()) + static_cast<int>(kind_b()))};
  PlacedShape a_, b_;
  Vec3 normal_;
};

TEST_P(ConvexPair, OverlapHasTheTrueDepth) {
  for (int trial = 0; trial < 200; ++trial) {
    SCOPED_TRACE(trial);
    Place(trial % 2 == 0 ? dice_.Between(-0.02F, -0.005F) : dice_.Between(-0.6F, -0.02F));
    const float separation = TrueSeparation(a_, b_);
    if (separation > -0.005F) continue;  // pushed right through
    const Collision collision = CollideOnce(a_, b_);
    ASSERT_EQ(collision.count, 1);
    const LocalManifold& manifold = collision.manifolds[0];
    EXPECT_NEAR(-Extent(b_, -manifold.normal) - Extent(a_, manifold.normal), separation, 5e-4);
    if (trial % 2 != 0) continue;
    EXPECT_NEAR(LeastSeparation(collision), separation, 2e-3);
    ExpectPointsOnSurfaces(manifold, 0.02F);
  }
}

TEST_P(ConvexPair, ShapesApartGetAnHonestAnswer) {
  for (int trial = 0; trial < 200; ++trial) {
    SCOPED_TRACE(trial);
    const float gap = dice_.Between(0, trial % 2 == 0 ? kMargin : 1);
    Place(gap);
    const Collision collision = CollideOnce(a_, b_);
    const bool boxes = kind_a() == ShapeKind::kBox && kind_b() == ShapeKind::kBox;
    EXPECT_LE(collision.clearance, gap + 1e-5F);
    if (collision.count == 0) {
      EXPECT_GE(collision.clearance, (boxes ? 0.3F : 0.7F) * gap - 3e-4F);
    } else {
      EXPECT_GE(LeastSeparation(collision), -3e-4F);
    }
    // The separating axis test only bounds the distance between boxes' corners.
    if (boxes) continue;
    ASSERT_EQ(collision.count, gap < kMargin ? 1 : 0);
    if (collision.count == 0) continue;
    EXPECT_NEAR(LeastSeparation(collision), gap, 1e-3);
    ExpectPointsOnSurfaces(collision.manifolds[0], 0.02F);
  }
}

TEST_P(ConvexPair, AWarmCacheFollowsATumblingPair) {
  for (int trial = 0; trial < 10; ++trial) {
    Place(0);
    CollideCache cache;
    const Quat turn = FromRotationVector(dice_.InCube(0.1F));
    for (int tick = 0; tick < 40; ++tick) {
      SCOPED_TRACE(testing::Message() << trial << " " << tick);
      b_.rotation = Normalized(turn * b_.rotation);
      const float gap = dice_.Between(-0.01F, 0.005F);
      const float distance = TrueSeparation(a_, b_, &normal_);
      a_.position += (distance - gap) * normal_;
      Collision collision;
      Collide({a_, b_, {}, kMargin}, cache, collision);
      const float separation = TrueSeparation(a_, b_);
      if (separation > -0.004F && collision.count == 0) {
        ASSERT_TRUE(kind_a() == ShapeKind::kBox && kind_b() == ShapeKind::kBox);
        continue;
      }
      ASSERT_NEAR(LeastSeparation(collision), separation, 5e-3);
    }
  }
}

TEST_P(ConvexPair, AnyCacheIsSafe) {
  std::mt19937 bits(7);
  for (int trial = 0; trial < 100; ++trial) {
    Place(-0.01F);
    CollideCache cache;
    for (uint32_t& word : cache.words) word = bits() & (trial % 2 == 0 ? 0x03070707 : UINT32_MAX);
    Collision collision;
    Collide({a_, b_, {}, kMargin}, cache, collision);
    ASSERT_NEAR(LeastSeparation(collision), TrueSeparation(a_, b_), 0.01) << trial;
  }
}

TEST_P(ConvexPair, AMillimetreToSpareGivesNoPush) {
  for (int trial = 0; trial < 300; ++trial) {
    Place(0.001F);
    const Vec3 along = Normalized(Cross(normal_, dice_.Direction()));
    const Vec3 travel = std::ldexp(0.01F, trial % 10) * along;
    const Collision collision =
        CollideOnce(a_, Moved(b_, -dice_.Between(0, 1.2F) * travel), travel);
    ASSERT_GE(LeastSeparation(collision, travel, 0), 0) << trial;
    ASSERT_GE(LeastSeparation(collision, travel, 1), 0) << trial;
  }
}

TEST_P(ConvexPair, AComingHitIsDescribedWhereItHappens) {
  for (int trial = 0; trial < 200; ++trial) {
    SCOPED_TRACE(trial);
    Place(0);
    const Vec3 travel = std::ldexp(0.1F, trial % 7) * (0.8F * dice_.Direction() - normal_);
    const float time = dice_.Between(0.1F, 0.6F);
    if (TrueSeparation(a_, Moved(b_, 0.02F * Normalized(travel))) > -0.005F) continue;  // a graze
    const Collision collision = CollideOnce(a_, Moved(b_, -time * travel), travel);
    ASSERT_EQ(collision.count, 1);
    EXPECT_NEAR(LeastSeparation(collision, travel, time), 0, 2e-3);
    const Vec3& normal = collision.manifolds[0].normal;
    EXPECT_NEAR(-Extent(b_, -normal) - Extent(a_, normal), 0, 2e-3);
  }
}

TEST_P(ConvexPair, AHugeShapeMeetsATinyOne) {
  for (int trial = 0; trial < 100; ++trial) {
    SCOPED_TRACE(trial);
    Place(dice_.Between(-0.003F, -0.001F), 200, 0.025F);
    CollideCache cache;
    for (int call = 0; call < 2; ++call) {
      Collision collision;
      Collide({a_, b_, {}, kMargin}, cache, collision);
      ASSERT_NEAR(LeastSeparation(collision), TrueSeparation(a_, b_), 5e-4);
    }
  }
}

TEST_P(ConvexPair, ShapesInTheSamePlacePartAlongAUnitNormal) {
  for (int trial = 0; trial < 20; ++trial) {
    Place(0);
    a_.position = {};
    if (trial % 2 == 0) a_.rotation = b_.rotation = trial % 4 == 0 ? Quat{} : b_.rotation;
    if (kind_a() == kind_b()) a_.geometry = b_.geometry;
    const Collision collision = CollideOnce(a_, b_);
    ASSERT_EQ(collision.count, 1) << trial;
    EXPECT_NEAR(Length(collision.manifolds[0].normal), 1, 1e-5);
    EXPECT_LT(LeastSeparation(collision), -0.05F);
  }
}

std::string PairName(const testing::TestParamInfo<ConvexPair::ParamType>& info) {
  const std::array<std::string, 4> names = {"Sphere", "Capsule", "Box", "Hull"};
  return names[static_cast<int>(std::get<0>(info.param))] +
         names[static_cast<int>(std::get<1>(info.param))];
}

INSTANTIATE_TEST_SUITE_P(AllKinds, ConvexPair,
                         testing::Combine(testing::ValuesIn(kConvexKinds),
                                          testing::ValuesIn(kConvexKinds)),
                         PairName);

}  // namespace
}  // namespace taut::fixtures
