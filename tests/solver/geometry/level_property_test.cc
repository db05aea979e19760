// Height fields and compounds, against simpler shapes that should act alike.
#include <set>

#include "gtest/gtest.h"
#include "solver/geometry/compound.h"
#include "solver/narrow_phase/time_of_impact.h"
#include "tests/solver/geometry/fixtures.h"

namespace taut::fixtures {
namespace {

ConvexDef AnyConvex(Dice& dice, int kind, float size) {
  const Vec3 half = size * (Splat(0.6F) + dice.InCube(0.4F));
  const std::array<ConvexDef, 5> defs = {SphereDef{half.x}, CapsuleDef{0.6F * half.x, half.y},
                                         BoxDef{half}, ConvexHullDef{dice.OnSphere(12, size)},
                                         CylinderDef{half.x, half.y}};
  return defs[kind % 5];
}

const Geometry* MakeConvex(const ConvexDef& def) {
  return std::visit([](const auto& fields) { return Make(fields); }, def);
}

const Geometry* AnyCompound(Dice& dice, int children, float spread, float size) {
  CompoundDef def;
  for (int i = 0; i < children; ++i) {
    def.children.push_back({AnyConvex(dice, i, size), dice.InCube(spread), dice.Rotation()});
  }
  return Make(def);
}

Sweep SweepOf(const PlacedShape& shape, const Vec3& pivot, const Vec3& travel, const Vec3& turn) {
  return {shape.geometry, Unrotate(shape.rotation, pivot - shape.position),
          pivot,          shape.rotation,
          travel,         turn};
}

TEST(CompoundProperty, AHullThatIsABoxKeepsItsPlaceAndMass) {
  Dice dice(9);
  for (int trial = 0; trial < 50; ++trial) {
    const Quat turn = dice.Rotation();
    const Vec3 shift = dice.InCube(1);
    ConvexHullDef def = {BoxCorners(Splat(0.5F) + dice.InCube(0.4F))};
    for (Vec3& point : def.points) {
      point.x += trial % 2 == 0 ? 0 : 0.01F * point.y;  // sheared, it must stay a hull
      point = shift + Rotate(turn, point);
    }
    const PlacedShape hull = {Make(def), dice.InCube(1), dice.Rotation()};
    const Geometry* compound = Make(CompoundDef{{{def, hull.position, hull.rotation}}});
    const PlacedShape child = PlacePart({compound}, 0);
    EXPECT_EQ(child.geometry->kind, trial % 2 == 0 ? ShapeKind::kBox : ShapeKind::kHull);
    EXPECT_NEAR(compound->volume, hull.geometry->volume, 1e-5);
    for (int look = 0; look < 20; ++look) {
      const Vec3 direction = dice.Direction();
      EXPECT_NEAR(Extent(child, direction), Extent(hull, direction), 2e-5);
    }
  }
}

TEST(HeightFieldProperty, ActsAsTheEqualMesh) {
  Dice dice(1);
  int touching = 0;
  int agreeing = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const HeightFieldDef def = dice.Field(21, 14, 0.1F * static_cast<float>(trial % 4));
    const PlacedShape field = {Make(def), dice.InCube(3), dice.Rotation()};
    const PlacedShape mesh = {Make(MeshOf(def)), field.position, field.rotation};
    const Geometry* geometry = MakeConvex(AnyConvex(dice, trial, 0.6F));
    for (int pose = 0; pose < 100; ++pose) {
      const Vec3 place = {dice.Between(-0.5F, 10.5F), dice.Between(0.4F, 1),
                          dice.Between(-0.5F, 9.6F)};
      const PlacedShape body = {geometry, field.position + Rotate(field.rotation, place),
                                dice.Rotation()};
      const Collision found = CollideOnce(field, body);
      const float expected = LeastSeparation(CollideOnce(mesh, body));
      if (found.count == 0) {
        ASSERT_GT(expected, kMargin - 1e-4F);
        const Vec3 nearer = found.clearance * Rotate(field.rotation, -kUp);
        if (found.clearance > 2 * kMargin) {
          ASSERT_GT(LeastSeparation(CollideOnce(mesh, Moved(body, nearer))), -1e-3);
        }
      } else if (expected > -0.01F * geometry->inner_radius) {
        ++touching;
        ASSERT_NEAR(LeastSeparation(found), expected, 1e-3) << trial << ' ' << pose;
      }
      const Sweep sweep = SweepOf(body, body.position, dice.InCube(2), {});
      // The order of the triangles decides where within its tolerance a sweep stops.
      const float lag = std::fabs(TimeOfImpact(sweep, field, 1) - TimeOfImpact(sweep, mesh, 1));
      agreeing += lag < 0.01F ? 1 : 0;
    }
  }
  EXPECT_GT(touching, 50);
  EXPECT_GT(agreeing, 1900);
}

TEST(HeightFieldProperty, PatchNamesTheTriangleBeneath) {
  const HeightFieldDef def = {
      .columns = 7, .rows = 5, .heights = std::vector<float>(35), .holes = {8}};
  const Geometry* ball = Make(SphereDef{0.1F});
  for (const Geometry* ground : {Make(def), Make(MeshOf(def))}) {
    for (uint32_t part = 0; part < 48; ++part) {
      const uint32_t row = part / 12;
      const float within = part % 2 == 0 ? 0.3F : 0.7F;
      const Vec3 place = {static_cast<float>(part / 2 % 6) + within, 0.1F,
                          static_cast<float>(row) + within};
      const Collision collision = CollideOnce({ground}, {ball, place});
      ASSERT_EQ(collision.count, part / 2 == 8 ? 0 : 1);
      if (collision.count == 0) continue;
      EXPECT_EQ(collision.manifolds[0].part_a, part);
      const Collision swapped = CollideOnce({ball, place}, {ground});
      EXPECT_EQ(swapped.manifolds[0].part_b, part);
      EXPECT_EQ(swapped.manifolds[0].normal, -kUp);
    }
  }
}

TEST(CompoundProperty, OneChildActsAsThatChild) {
  Dice dice(2);
  const Geometry* terrain = Make(Terrain(8, 1, [](float x, float z) { return 0.05F * x * z; }));
  int stopped = 0;
  for (int trial = 0; trial < 600; ++trial) {
    const CompoundChild child = {AnyConvex(dice, trial, 1), dice.InCube(2), dice.Rotation()};
    PlacedShape compound = {Make(CompoundDef{{child}}), {}, dice.Rotation()};
    compound.position = dice.InCube(1.5F) - Rotate(compound.rotation, child.position);
    const PlacedShape alone = PlacePart(compound, 0);
    const int kind = trial / 5 % 6;
    const PlacedShape other = {kind == 5 ? terrain : MakeConvex(AnyConvex(dice, kind, 1))};
    const Vec3 travel = dice.InCube(2);
    for (const bool first : {true, false}) {
      const auto collide = [&](const PlacedShape& shape) {
        return first ? CollideOnce(shape, other, travel) : CollideOnce(other, shape, travel);
      };
      ASSERT_EQ(collide(compound).count, collide(alone).count) << trial;
      ASSERT_EQ(LeastSeparation(collide(compound)), LeastSeparation(collide(alone))) << trial;
    }
    const Vec3 turn = dice.InCube(1);
    const float time = TimeOfImpact(SweepOf(compound, compound.position, travel, turn), other, 1);
    ASSERT_NEAR(time, TimeOfImpact(SweepOf(alone, compound.position, travel, turn), other, 1),
                1e-3);
    stopped += time < 1 ? 1 : 0;
    if (kind == 5) continue;
    const Sweep sweep = SweepOf(other, {}, travel, turn);
    ASSERT_EQ(TimeOfImpact(sweep, compound, 1), TimeOfImpact(sweep, alone, 1));
  }
  EXPECT_GT(stopped, 50);
}

TEST(CompoundProperty, FindsWhatAllPairsOfChildrenFind) {
  Dice dice(3);
  int touching = 0;
  for (int trial = 0; trial < 10; ++trial) {
    const Geometry* one = AnyCompound(dice, 25, 2, 0.4F);
    const Geometry* other = AnyCompound(dice, 12, 1, 0.3F);
    for (int pose = 0; pose < 20; ++pose) {
      const PlacedShape a = {one, dice.InCube(1), dice.Rotation()};
      const PlacedShape b = {other, dice.InCube(3), dice.Rotation()};
      const Vec3 travel = dice.InCube(0.2F);
      std::set<std::pair<uint32_t, uint32_t>> expected;
      float distance = kInfinity;
      for (uint32_t i = 0; i < 25 * 12; ++i) {
        const PlacedShape child_a = PlacePart(a, i / 12);
        const PlacedShape child_b = PlacePart(b, i % 12);
        if (LeastSeparation(CollideOnce(child_a, child_b, travel), travel, 1) < 0) {
          expected.insert({i / 12, i % 12});
        }
        CollideCache cache;
        Collision apart;
        Collide({child_a, child_b, {}, 100}, cache, apart);
        if (child_a.geometry->kind != ShapeKind::kBox ||
            child_b.geometry->kind != ShapeKind::kBox) {
          distance = Min(distance, LeastSeparation(apart));
        }
      }
      const Collision found = CollideOnce(a, b, travel);
      touching += static_cast<int>(expected.size());
      for (const LocalManifold& manifold : ManifoldsOf(found))
        expected.erase({manifold.part_a, manifold.part_b});
      ASSERT_TRUE(expected.empty()) << trial << ' ' << pose;
      if (found.count == 0) {
        ASSERT_LE(found.clearance, distance + 1e-4F);
      }
    }
  }
  EXPECT_GT(touching, 100);
}

TEST(CompoundProperty, SweepKeepsEveryChildInFrontOfAThinWall) {
  Dice dice(5);
  const HeightFieldDef flat = {3, 3, 20, 20, std::vector<float>(9)};
  const std::array<PlacedShape, 2> walls = {
      {{Make(flat), {-20, 0, -20}}, {Make(CompoundDef{{{CylinderDef{20, 0.01F}}}}), -0.01F * kUp}}};
  int stopped = 0;
  for (int trial = 0; trial < 400; ++trial) {
    PlacedShape body = {AnyCompound(dice, 5, 1, 0.06F), {}, dice.Rotation()};
    body.position.y = dice.Between(0, 0.5F) - RotatedBounds(*body.geometry, body.rotation).min.y;
    const Vec3 travel = dice.InCube(trial % 4 < 2 ? 3 : 0.1F);
    const Vec3 turn = dice.InCube(dice.Between(0, 6));
    const float stop =
        TimeOfImpact(SweepOf(body, body.position, travel, turn), walls[trial % 2], 1);
    stopped += stop < 1 ? 1 : 0;
    for (uint32_t i = 0; i < 100; ++i) {
      const float time = stop * static_cast<float>(i % 20 + 1) / 20;
      const PlacedShape child = PlacePart({body.geometry, body.position + time * travel,
                                           FromRotationVector(time * turn) * body.rotation},
                                          i / 20);
      ASSERT_GT((child.position + Rotate(child.rotation, child.geometry->centroid)).y, 0) << trial;
    }
  }
  EXPECT_GT(stopped, 100);
}

TEST(CompoundProperty, ManyContactsMergeAndKeepTheDeepest) {
  Dice dice(4);
  CompoundDef def;
  for (int i = 0; i < 4096; ++i) {
    const int row = i / 64;
    def.children.push_back({SphereDef{0.1F},
                            {0.2F * static_cast<float>(i % 64), dice.Between(0.102F, 0.115F),
                             0.2F * static_cast<float>(row)},
                            {},
                            {.id = i % 2}});
  }
  def.children[2777].position.y = 0.099F;
  const PlacedShape raft = {Make(def)};
  const Collision flat = CollideOnce({Make(BoxDef{{20, 1, 20}}), -kUp}, raft);
  EXPECT_EQ(flat.count, 2);
  EXPECT_NEAR(LeastSeparation(flat), -1e-3, 1e-5);
  EXPECT_EQ(flat.manifolds[0].part_b, 2777);

  for (uint32_t i = 0; i < 4096; ++i) def.children[i].material.id = i;
  const Collision distinct = CollideOnce({Make(BoxDef{{20, 1, 20}}), -kUp}, {Make(def)});
  EXPECT_EQ(distinct.count, kMaxCompoundManifolds);
  EXPECT_EQ(distinct.manifolds[0].part_b, 2777);
}

}  // namespace
}  // namespace taut::fixtures
