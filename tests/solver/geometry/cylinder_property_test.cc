// A cylinder's contacts, against those of a prism so fine that it differs by 0.12% of its radius.
#include "gtest/gtest.h"
#include "tests/solver/geometry/fixtures.h"

namespace taut::fixtures {
namespace {

constexpr float kPrismError = 2.5e-3F;

// Any convex shape, and a polytope that stands in for it.
struct Twin {
  Twin(Dice& dice, ShapeKind kind) {
    if (kind != ShapeKind::kCylinder) {
      exact = stand_in = dice.Convex(kind, 1);
      return;
    }
    const float radius = dice.Between(0.2F, 0.9F);
    const float half_height = dice.Between(0.1F, 1);
    exact = Make(CylinderDef{radius, half_height});
    stand_in = Make(ConvexHullDef{Prism(64, radius, half_height)});
  }

  const Geometry* exact;
  const Geometry* stand_in;
};

float Reach(const PlacedShape& shape, const Vec3& direction) {
  return Dot(shape.position, direction) + shape.geometry->rounding +
         SupportDistance(shape.geometry->core, Unrotate(shape.rotation, direction));
}

float DistanceTo(const PlacedShape& shape, const Vec3& point) {
  if (shape.geometry->kind != ShapeKind::kCylinder) return DistanceToPoint(shape, point);
  const Vec3 p = Unrotate(shape.rotation, point - shape.position);
  const Vec3 out =
      Vec3{Length(Vec3{p.x, 0, p.z}), std::fabs(p.y), 0} - shape.geometry->half_extents;
  return Length(Max(out, Vec3{})) + Min(Max(out.x, out.y), 0);
}

// Half of all poses are square to the axes, or all but so, where features are parallel.
Quat AnyRotation(Dice& dice) {
  if (dice.Between(0, 1) < 0.5F) return dice.Rotation();
  const Quat square = FromRotationVector({dice.Between(0, 1) < 0.5F ? kPi / 2 : 0, 0, 0});
  return FromRotationVector(dice.InCube(dice.Between(0, 1) < 0.5F ? 0 : 0.01F)) * square;
}

LocalManifold Nearest(const PlacedShape& a, const PlacedShape& b) {
  CollideCache cache;
  Collision collision;
  Collide({a, b, {}, 100}, cache, collision);
  EXPECT_EQ(collision.count, 1);
  return collision.manifolds[0];
}

float Least(const LocalManifold& manifold) {
  return std::ranges::min(std::span(manifold.separations).first(manifold.count));
}

class CylinderPair : public testing::TestWithParam<std::tuple<ShapeKind, bool>> {
 protected:
  // Places B at `gap` from A, along their nearest direction.
  template <typename Check>
  void ForPoses(float least_gap, float most_gap, Check check) {
    const auto [kind, cylinder_first] = GetParam();
    for (int shapes = 0; shapes < 6; ++shapes) {
      const Twin a(dice_, cylinder_first ? ShapeKind::kCylinder : kind);
      const Twin b(dice_, cylinder_first ? kind : ShapeKind::kCylinder);
      for (int pose = 0; pose < 100 && !HasFailure(); ++pose) {
        SCOPED_TRACE(100 * shapes + pose);
        a_ = {a.exact, dice_.InCube(1), AnyRotation(dice_)};
        b_ = {b.exact, a_.position + 3.5F * dice_.Direction(), AnyRotation(dice_)};
        const LocalManifold apart = Nearest(a_, b_);
        const float gap = dice_.Between(least_gap, most_gap);
        b_.position -= (Least(apart) - gap) * apart.normal;
        check(gap, PlacedShape{a.stand_in, a_.position, a_.rotation},
              PlacedShape{b.stand_in, b_.position, b_.rotation});
      }
    }
  }

  Dice dice_{7};
  PlacedShape a_, b_;
};

TEST_P(CylinderPair, SeparationIsThatOfAFinePrism) {
  ForPoses(-0.015F, 0.015F, [&](float gap, const PlacedShape& a, const PlacedShape& b) {
    const Collision collision = CollideOnce(a_, b_);
    ASSERT_EQ(collision.count, 1);
    const float found = LeastSeparation(collision);
    EXPECT_NEAR(found, Least(Nearest(a, b)), kPrismError);
    if (gap > 0) {
      EXPECT_NEAR(found, gap, 7e-4);
    }
    const Vec3& normal = collision.manifolds[0].normal;
    EXPECT_NEAR(found, -Reach(b_, -normal) - Reach(a_, normal), 7e-4);
  });
}

// Faces are widened a little for clipping, which lengthens their sharp corners.
TEST_P(CylinderPair, PointsLieOnBothSurfaces) {
  ForPoses(-0.005F, 0.01F, [&](float, const PlacedShape&, const PlacedShape&) {
    const LocalManifold manifold = CollideOnce(a_, b_).manifolds[0];
    for (int i = 0; i < manifold.count; ++i) {
      EXPECT_NEAR(DistanceTo(a_, manifold.points[i]), 0, 0.025);
      EXPECT_NEAR(DistanceTo(b_, manifold.points[i] + manifold.separations[i] * manifold.normal), 0,
                  0.025);
    }
  });
}

TEST_P(CylinderPair, LastCallsCacheChangesNothing) {
  ForPoses(-0.01F, 0.01F, [&](float, const PlacedShape&, const PlacedShape&) {
    CollideCache cache;
    Collision collision;
    Collide({a_, Moved(b_, dice_.InCube(0.02F)), {}, kMargin}, cache, collision);
    Collide({a_, b_, {}, kMargin}, cache, collision);
    EXPECT_NEAR(LeastSeparation(collision), LeastSeparation(CollideOnce(a_, b_)), kPrismError);
  });
}

TEST_P(CylinderPair, DeepOverlapGetsAWayOut) {
  ForPoses(-0.8F, -0.1F, [&](float, const PlacedShape& a, const PlacedShape& b) {
    const LocalManifold manifold = Nearest(a_, b_);
    const float depth = Reach(b_, -manifold.normal) + Reach(a_, manifold.normal);
    EXPECT_NEAR(Least(manifold), -depth, 2e-3);
    EXPECT_LT(depth, Max(-1.3F * Least(Nearest(a, b)), 0) + kPrismError);
  });
}

TEST_P(CylinderPair, FastBodyIsMetWhereItTouches) {
  ForPoses(-0.01F, -0.005F, [&](float, const PlacedShape&, const PlacedShape&) {
    const LocalManifold touch = Nearest(a_, b_);
    if (Least(touch) > -0.004F) return;
    const Vec3 travel = 2 * Normalized(0.7F * dice_.Direction() - touch.normal);
    const Collision collision = CollideOnce(a_, Moved(b_, -0.8F * travel), travel);
    EXPECT_GT(LeastSeparation(collision, travel, 0), 0);
    EXPECT_LT(LeastSeparation(collision, travel, 0.8F), -0.003);
  });
}

INSTANTIATE_TEST_SUITE_P(Kinds, CylinderPair,
                         testing::Combine(testing::Values(ShapeKind::kSphere, ShapeKind::kCapsule,
                                                          ShapeKind::kBox, ShapeKind::kHull,
                                                          ShapeKind::kCylinder),
                                          testing::Bool()));

TEST(CylinderOnMesh, SeparationIsThatOfAFinePrism) {
  Dice dice(8);
  for (int trial = 0; trial < 12; ++trial) {
    const PlacedShape ground = {Make(dice.Field(12, 10, 0.15F * static_cast<float>(trial % 4)))};
    const Twin twin(dice, ShapeKind::kCylinder);
    for (int pose = 0; pose < 25; ++pose) {
      PlacedShape prism = {twin.stand_in, Vec3{3, 3, 3} + dice.InCube(1), AnyRotation(dice)};
      for (int step = 0; step < 400 && CollideOnce(ground, prism).count == 0; ++step) {
        prism.position.y -= 0.015F;
      }
      if (prism.position.y < 0) continue;  // through a hole
      const Collision found = CollideOnce(ground, {twin.exact, prism.position, prism.rotation});
      ASSERT_NEAR(LeastSeparation(found), LeastSeparation(CollideOnce(ground, prism)), kPrismError)
          << trial << ' ' << pose;
    }
  }
}

TEST(CylinderOnCap, SmallBoxAtTheRimStandsOnFourPoints) {
  const PlacedShape table = {Make(CylinderDef{5, 0.5F})};
  for (float angle = 0; angle < 1.6F; angle += 0.1F) {
    const Vec3 place = Rotate(FromRotationVector(angle * kUp), {4.8F, 0.6F, 0});
    const Collision collision = CollideOnce(table, {Make(BoxDef{Splat(0.1F)}), place});
    EXPECT_EQ(collision.manifolds[0].count, 4);
    EXPECT_EQ(collision.manifolds[0].normal, kUp);
  }
}

}  // namespace
}  // namespace taut::fixtures
