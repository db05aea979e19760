#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/solver/geometry/fixtures.h"

namespace taut::fixtures {
namespace {

using testing::StartsWith;

// Every point is inside, every face is flat, convex and wound outward, and the faces leave no
// hole. They may overlap where the surface is bent by about the tolerance.
void ExpectSoundHull(const Geometry& hull, const std::vector<Vec3>& points, float tolerance) {
  for (const Vec3& point : points) ASSERT_LE(HeightOverFaces(hull.core, point), tolerance);
  float volume = 0;
  for (const PolytopeFace& face : hull.core.faces) {
    const auto corner = [&](int i) {
      return hull.core.vertices[hull.core.corners[face.first + i % face.count]];
    };
    ASSERT_GE(face.count, 3);
    for (int i = 0; i < face.count; ++i) {
      ASSERT_NEAR(Dot(face.normal, corner(i)), face.offset, tolerance);
      ASSERT_GT(Dot(Cross(corner(i + 1) - corner(i), corner(i + 2) - corner(i)), face.normal), 0);
      volume +=
          Dot(Cross(corner(i) - corner(0), corner(i + 1) - corner(0)), corner(0) - hull.centroid) /
          6;
    }
  }
  EXPECT_GT(volume, 0.999F * hull.volume);
}

TEST(Hull, RefusesCloudsWithoutVolume) {
  Dice dice(1);
  const Quat tilt = dice.Rotation();
  std::vector<Vec3> line;
  std::vector<Vec3> plane;
  for (int i = 0; i < 50; ++i) {
    line.push_back(Rotate(tilt, {dice.Between(-1, 1), 2, 3}));
    plane.push_back(Rotate(tilt, Scale(dice.InCube(1), {1, 0, 1})));
  }
  const auto tetrahedron = [](float s) {
    return std::vector<Vec3>{{}, {s, 0, 0}, {0, s, 0}, {0, 0, s}};
  };
  for (const std::vector<Vec3>& points :
       {std::vector<Vec3>{}, dice.OnSphere(1, 1), dice.OnSphere(2, 1), line, plane,
        std::vector<Vec3>(100, {1, 2, 3}), tetrahedron(1e-20F), tetrahedron(1e-44F)}) {
    EXPECT_THAT(Refusal(ConvexHullDef{points}), StartsWith("convex_hull.points: "));
  }
}

TEST(Hull, RefusesTooManyCornersOrPoints) {
  Dice dice(2);
  EXPECT_EQ(Refusal(ConvexHullDef{dice.OnSphere(limits::kMaxHullVertices, 1)}), "accepted");
  for (const int count : {limits::kMaxHullVertices + 1, limits::kMaxHullPoints}) {
    EXPECT_THAT(Refusal(ConvexHullDef{dice.OnSphere(count, 1)}), testing::HasSubstr("corners"));
  }
  EXPECT_THAT(Refusal(ConvexHullDef{dice.OnSphere(limits::kMaxHullPoints + 1, 1)}),
              StartsWith("convex_hull.points: must number"));
}

TEST(Hull, NoisyCornersMakeACube) {
  Dice dice(3);
  for (const float noise : {1e-9F, 1e-7F, 1e-6F}) {
    std::vector<Vec3> points(200);
    for (size_t i = 0; i < points.size(); ++i) {
      points[i] = BoxCorners(Splat(0.5F))[i % 8] + Splat(0.5F) + dice.InCube(noise);
    }
    const Geometry& cube = *Make(ConvexHullDef{points});
    EXPECT_EQ(cube.core.vertices.size(), 8);
    EXPECT_EQ(cube.core.faces.size(), 6);
    EXPECT_EQ(cube.core.edges.size(), 12);
    EXPECT_NEAR(cube.volume, 1, 1e-5);
    EXPECT_NEAR(cube.unit_inertia.xx, 1.0 / 6, 1e-5);
    EXPECT_NEAR(Length(cube.centroid - Splat(0.5F)), 0, 1e-5);
  }
}

TEST(Hull, PointsWithinEdgesAndFacesAreNotCorners) {
  Dice dice(4);
  for (int trial = 0; trial < 100; ++trial) {
    const Quat rotation = trial == 0 ? Quat{} : dice.Rotation();
    const Vec3 offset = dice.InCube(10);
    std::vector<Vec3> lattice;
    for (const float x : {0.0F, 1.0F, -1.0F, 2.0F, -2.0F}) {
      for (const float y : {0.0F, 0.3F, -0.3F}) {
        for (const float z : {0.0F, 0.5F, -1.0F, 1.0F}) {
          lattice.push_back(offset + Rotate(rotation, {x, y, z}));
        }
      }
    }
    const Geometry& box = *Make(ConvexHullDef{lattice});
    ASSERT_EQ(box.core.vertices.size(), 8);
    ASSERT_EQ(box.core.faces.size(), 6);
  }
}

TEST(Hull, APrismHasOneFaceForEachCap) {
  const std::vector<Vec3> points = Prism(64, 1, 0.1F);
  const Geometry& prism = *Make(ConvexHullDef{points});
  EXPECT_EQ(prism.core.faces.size(), 66);
  EXPECT_EQ(prism.core.edges.size(), 192);
  ExpectSoundHull(prism, points, 1e-5F);
}

TEST(Hull, RandomCloudsGiveSoundHulls) {
  Dice dice(5);
  for (int trial = 0; trial < 1200; ++trial) {
    SCOPED_TRACE(trial);
    const float size = std::ldexp(1.0F, trial % 13 - 4);
    const Vec3 stretch = {size, size * dice.Between(0.02F, 1), size * dice.Between(0.02F, 1)};
    const Quat rotation = dice.Rotation();
    // Some are boxes whose faces are bent by about the tolerance for merging them.
    const float bend = std::ldexp(1e-6F, trial % 9);
    std::vector<Vec3> points(20 + trial / 16);
    for (Vec3& point : points) {
      Vec3 boxed = Min(Max(dice.InCube(3), Splat(-1)), Splat(1));
      boxed += dice.InCube(bend);
      point = Rotate(rotation, Scale(trial % 2 == 0 ? dice.InCube(1) : boxed, stretch));
    }
    ExpectSoundHull(*Make(ConvexHullDef{points}), points, 2e-4F * size);
  }
}

}  // namespace
}  // namespace taut::fixtures
