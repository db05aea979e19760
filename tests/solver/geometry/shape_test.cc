#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "solver/geometry/triangle_mesh.h"
#include "tests/solver/geometry/fixtures.h"

namespace taut::fixtures {
namespace {

using testing::StartsWith;

TEST(Shape, NamesTheFieldThatHoldsABadNumber) {
  for (const float bad : {std::numeric_limits<float>::quiet_NaN(), kInfinity, -2e5F, 2e5F}) {
    EXPECT_THAT(Refusal(SphereDef{bad}), StartsWith("sphere.radius: "));
    EXPECT_THAT(Refusal(CapsuleDef{bad, 1}), StartsWith("capsule.radius: "));
    EXPECT_THAT(Refusal(CapsuleDef{1, bad}), StartsWith("capsule.half_height: "));
    EXPECT_THAT(Refusal(BoxDef{{bad, 1, 1}}), StartsWith("box.half_extents.x: "));
    EXPECT_THAT(Refusal(BoxDef{{1, bad, 1}}), StartsWith("box.half_extents.y: "));
    EXPECT_THAT(Refusal(BoxDef{{1, 1, bad}}), StartsWith("box.half_extents.z: "));
    ConvexHullDef hull = {BoxCorners({1, 1, 1})};
    hull.points[3].z = bad;
    EXPECT_THAT(Refusal(hull), StartsWith("convex_hull.points[3].z: "));
    MeshDef mesh = FlatGround(1, 1);
    mesh.vertices[2].y = bad;
    EXPECT_THAT(Refusal(mesh), StartsWith("mesh.vertices[2].y: "));
  }
}

TEST(Shape, TakesSizesUpToTheLimits) {
  EXPECT_THAT(Refusal(SphereDef{0}), StartsWith("sphere.radius: "));
  EXPECT_EQ(Refusal(SphereDef{limits::kMinLength}), "accepted");
  EXPECT_EQ(Refusal(BoxDef{Splat(limits::kMaxLength)}), "accepted");
  EXPECT_EQ(Refusal(CapsuleDef{1, 0}), "accepted");
}

TEST(Shape, RefusesBadIndices) {
  MeshDef mesh = FlatGround(2, 1);
  mesh.indices[7] = mesh.vertices.size();
  EXPECT_THAT(Refusal(mesh), StartsWith("mesh.indices[7]: "));
  mesh.indices = {0, 1, 3, 4};
  EXPECT_THAT(Refusal(mesh), StartsWith("mesh.indices: must come in threes"));
  mesh.indices = {0, 1, 2, 4, 4, 0};
  EXPECT_THAT(Refusal(mesh), StartsWith("mesh.indices: must make at least one triangle"));
  EXPECT_THAT(Refusal(MeshDef{}), StartsWith("mesh.vertices: "));
}

TEST(Shape, HashFollowsContent) {
  const auto hash = [](ShapeDef def) { return (*Shape::Create(std::move(def)))->content_hash(); };
  EXPECT_EQ(hash(FlatGround(3, 1)), hash(FlatGround(3, 1)));
  MeshDef turned = FlatGround(3, 1);
  std::swap(turned.indices[0], turned.indices[1]);
  const std::set<uint64_t> hashes = {
      hash(SphereDef{1}),      hash(SphereDef{2}),     hash(CapsuleDef{1, 0}),
      hash(CapsuleDef{1, 2}),  hash(CapsuleDef{2, 1}), hash(BoxDef{{1, 2, 3}}),
      hash(BoxDef{{1, 3, 2}}), hash(FlatGround(3, 1)), hash(turned)};
  EXPECT_EQ(hashes.size(), 9);
}

TEST(Shape, MassMatchesASumOverSmallCells) {
  Dice dice(1);
  for (const ShapeKind kind : kConvexKinds) {
    const Geometry& shape = *dice.Convex(kind, 1);
    constexpr int kCells = 80;
    const float step = 2 * shape.outer_radius / kCells;
    std::vector<Vec3> inside;
    for (int i = 0; i < kCells * kCells * kCells; ++i) {
      const auto place = [&](int cell) { return static_cast<float>(cell % kCells) + 0.5F; };
      const Vec3 cell = Vec3{place(i), place(i / kCells), place(i / kCells / kCells)};
      const Vec3 offset = step * (cell + dice.InCube(0.5F)) - Splat(shape.outer_radius);
      const Vec3 p = shape.centroid + offset;
      if (kind == ShapeKind::kHull
              ? HeightOverFaces(shape.core, p) <= 0
              : Length(Max(Abs(p) - shape.half_extents, Vec3{})) <= shape.rounding) {
        inside.push_back(offset);
      }
    }
    const auto mean = [&](auto value) {
      double sum = 0;
      for (const Vec3& p : inside) sum += value(p);
      return sum / static_cast<double>(inside.size());
    };
    const Symmetric3& inertia = shape.unit_inertia;
    const float close = 0.01F * inertia.xx;
    EXPECT_NEAR(inside.size() * step * step * step, shape.volume, 0.01F * shape.volume);
    EXPECT_NEAR(mean([](const Vec3& p) { return p.x; }), 0, 0.003);
    EXPECT_NEAR(mean([](const Vec3& p) { return p.y * p.y + p.z * p.z; }), inertia.xx, close);
    EXPECT_NEAR(mean([](const Vec3& p) { return p.x * p.x + p.z * p.z; }), inertia.yy, close);
    EXPECT_NEAR(mean([](const Vec3& p) { return p.x * p.x + p.y * p.y; }), inertia.zz, close);
    EXPECT_NEAR(mean([](const Vec3& p) { return -p.x * p.y; }), inertia.xy, close);
    EXPECT_NEAR(mean([](const Vec3& p) { return -p.x * p.z; }), inertia.xz, close);
    EXPECT_NEAR(mean([](const Vec3& p) { return -p.y * p.z; }), inertia.yz, close);
    EXPECT_NEAR(DistanceToPoint({&shape}, shape.centroid), -shape.inner_radius, 1e-5);
  }
}

TEST(Shape, RotatedBoundsTouchAConvexShape) {
  Dice dice(2);
  for (int trial = 0; trial < 100; ++trial) {
    const PlacedShape shape = {dice.Convex(kConvexKinds[trial % 4], 1), {}, dice.Rotation()};
    const Aabb bounds = RotatedBounds(*shape.geometry, shape.rotation);
    for (const Vec3& axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) {
      EXPECT_NEAR(Dot(bounds.max, axis), Extent(shape, axis), 1e-5);
      EXPECT_NEAR(Dot(bounds.min, axis), -Extent(shape, -axis), 1e-5);
    }
  }
}

TEST(Mesh, RotatedBoundsHoldEveryVertex) {
  Dice dice(3);
  const MeshDef def = Terrain(4, 1, [](float x, float z) { return 5 + x * z; });
  const Quat rotation = dice.Rotation();
  const Aabb bounds = Grown(RotatedBounds(*Make(def), rotation), 1e-5F);
  for (const Vec3& vertex : def.vertices)
    EXPECT_EQ(Union(bounds, Rotate(rotation, vertex)), bounds);
}

TEST(Mesh, DropsTrianglesWithoutArea) {
  MeshDef def = FlatGround(2, 1);
  def.indices.insert(def.indices.begin(), {0, 1, 2, 3, 3, 4});
  EXPECT_THAT(Make(def)->mesh->given_index, testing::UnorderedElementsAre(2, 3, 4, 5, 6, 7, 8, 9));
}

TEST(Mesh, FindsConvexEdgesWhetherOrNotVerticesAreShared) {
  const MeshDef cube = SurfaceOf(*Make(BoxDef{{1, 2, 3}}));
  MeshDef room = cube;
  std::ranges::reverse(room.indices);
  for (const MeshTriangle& triangle : Make(Unshared(cube))->mesh->triangles) {
    EXPECT_EQ(std::popcount(triangle.convex_edges), 2);
    EXPECT_EQ(triangle.concave_edges, 0);
    EXPECT_EQ(triangle.peaks, 7);
  }
  for (const MeshTriangle& triangle : Make(room)->mesh->triangles) {
    EXPECT_EQ(std::popcount(triangle.concave_edges), 2);
    EXPECT_EQ(triangle.convex_edges | triangle.peaks, 0);
  }
}

TEST(MeshTree, FindsEveryBoxThatOverlapsAndBoundsTheRest) {
  Dice dice(4);
  std::vector<Aabb> boxes;
  for (int i = 0; i < 2000; ++i) {
    // Among them a pile of equal boxes, and a row whose gaps grow so fast that cuts are lopsided.
    const Vec3 center = i < 100   ? Vec3{}
                        : i < 200 ? Vec3{std::ldexp(1.0F, 116 - i), 0, 0}
                                  : dice.InCube(10);
    boxes.push_back(Grown({center, center}, i < 200 ? 0 : dice.Between(0, 0.5F)));
  }
  std::vector<uint32_t> order;
  std::vector<MeshTree::Item> items;
  items.reserve(boxes.size());
  for (const Aabb& box : boxes) items.emplace_back(box, items.size());
  const MeshTree tree(items, order);
  for (int trial = 0; trial < 100; ++trial) {
    const Vec3 center = dice.InCube(0.15F * static_cast<float>(trial));
    const Aabb query = Grown({center, center}, 1);
    std::set<uint32_t> found;
    const float clear = tree.Query(query, [&](uint32_t item) { found.insert(order[item]); });
    EXPECT_GT(clear, 0);
    EXPECT_LT(found.size(), 300);
    for (uint32_t i = 0; i < boxes.size(); ++i) {
      ASSERT_TRUE(found.contains(i) || !Overlap(boxes[i], Grown(query, 0.99F * clear - 1e-6F)));
    }
  }
}

}  // namespace
}  // namespace taut::fixtures
