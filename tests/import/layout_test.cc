// Where objects end up, and which shapes they share.
#include <cmath>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tests/import/fixture.h"

namespace taut::test {
namespace {

using importer::UpAxis;
using testing::ElementsAre;
using testing::StartsWith;
using LayoutTest = ImportTest;

// Each node shows the one triangle.
std::string WithNodes(const std::vector<std::string>& nodes) {
  const std::string list = absl::StrJoin(nodes, R"(}, {"mesh": 0, )");
  return Gltf().Set("/scenes", "").Set("/nodes", R"([{"mesh": 0, )" + list + "}]").Glb();
}

TEST_F(LayoutTest, AnyMatrixPutsCornersWhereItSaysAndAMirrorReversesThem) {
  std::mt19937 random(1);
  std::vector<std::string> nodes;
  std::vector<Xyz> expected;
  for (int trial = 0; trial < 300; ++trial) {
    std::array<Xyz, 4> columns{};
    std::vector<double> matrix;
    for (Xyz& column : columns) {
      for (double& entry : column) entry = (random() % 2001) / 250.0 - 4;
      matrix.insert(matrix.end(), {column[0], column[1], column[2], matrix.size() == 12 ? 1. : 0.});
    }
    nodes.push_back(absl::StrCat(R"("matrix": [)", absl::StrJoin(matrix, ","), "]"));
    const auto& [x, y, z, origin] = columns;
    double determinant = 0;
    for (int i = 0; i < 3; ++i) {
      determinant += x[i] * (y[(i + 1) % 3] * z[(i + 2) % 3] - y[(i + 2) % 3] * z[(i + 1) % 3]);
    }
    for (const Xyz& offset : {z, x, Xyz{}}) {
      // Half the size, and with Z turned to Y.
      expected.push_back(
          {(origin[0] + offset[0]) / 2, (origin[2] + offset[2]) / 2, -(origin[1] + offset[1]) / 2});
    }
    if (determinant < 0) std::swap(expected.end()[-1], expected.end()[-2]);
  }
  for (const bool merge : {false, true}) {
    const Options options = {.scale = 0.5, .up_axis = UpAxis::kZ, .merge = merge};
    EXPECT_TRUE(Near(WorldCorners(Import("a.glb", WithNodes(nodes), options)), expected));
  }
}

TEST_F(LayoutTest, AFloorFacesUpWhicheverAxisWasUp) {
  const std::string points = "v 0 0 0\nv 100 0 0\nv 0 100 0\nv 0 0 100\n";
  for (const auto& [axis, face] :
       {std::pair(UpAxis::kX, "f 1 3 4"), {UpAxis::kY, "f 1 4 2"}, {UpAxis::kZ, "f 1 2 3"}}) {
    const Level level = Import("a.obj", points + face, {.scale = 0.01, .up_axis = axis});
    EXPECT_TRUE(Near(Areas(level), {{0, 0.5, 0}}));
    EXPECT_FALSE(level.scene.bodies(0).has_rotation());
  }
}

TEST_F(LayoutTest, CopiesOfOneSizeShareAShape) {
  const Level level = Import(
      "a.glb",
      WithNodes({R"("translation": [1, 2, 3])", R"("rotation": [0.5, 0.5, 0.5, 0.5])",
                 R"("matrix": [0.8660254,0,-0.5,0, 0,1,0,0, 0.5,0,0.8660254,0, 0,0,0,1])",
                 R"("scale": [2, 2, 2])", R"("scale": [2, 2, 2], "rotation": [0, 0.6, 0, 0.8])",
                 R"("scale": [-1, 1, 1])", R"("scale": [1.0001, 1, 1])", R"("scale": [1, 0, 1])",
                 R"("scale": [0, 0, 0])"}),
      {.first_id = 100});
  std::vector<uint32_t> shapes;
  for (uint32_t id = 100; const v1::Body& body : level.scene.bodies()) {
    EXPECT_EQ(body.id(), id++);
    EXPECT_EQ(body.motion(), v1::MOTION_STATIC);
    shapes.push_back(body.shape());
  }
  EXPECT_THAT(shapes, ElementsAre(100, 100, 100, 101, 101, 102, 103, 104));
  EXPECT_EQ(level.scene.bodies(0).position().z(), 3);
  EXPECT_TRUE(Near({Areas(level)[5], Areas(level)[7]}, {{0, 0.5, 0}, {0, 0.5, 0}}));
  EXPECT_EQ(level.report.losses.degenerate_triangles, 1);
}

TEST_F(LayoutTest, MergingWeldsCornersThatMissByRounding) {
  // The second tile is the first after half a turn, and the two make a square.
  const auto merge = [&](double gap) {
    const std::string other =
        absl::StrFormat(R"("rotation": [0, 1, 0, 4e-8], "translation": [1, %f, 1])", 0.00049 + gap);
    return Import("yard.glb", WithNodes({R"("translation": [0, 0.00049, 0])", other}),
                  {.merge = true});
  };
  EXPECT_THAT(BodyNames(merge(0)), ElementsAre("yard"));
  EXPECT_EQ(merge(0.00009).scene.shapes(0).mesh().coordinates_size(), 3 * 4);
  EXPECT_EQ(merge(0.00011).scene.shapes(0).mesh().coordinates_size(), 3 * 6);
}

TEST_F(LayoutTest, ASurveysCoordinatesKeepTheirMillimetres) {
  const std::string text =
      "v 0 0 0\nv 512345.001 310.002 -5412345.003\nv 512346.004 310.005 -5412345.006\n"
      "v 512345.007 310.008 -5412346.009\nf 2 3 4\n";
  for (const bool merge : {false, true}) {
    const Level level = Import("a.obj", text, {.merge = merge});
    EXPECT_TRUE(Near(WorldCorners(level), {{512345.001, 310.002, -5412345.003},
                                           {512346.004, 310.005, -5412345.006},
                                           {512345.007, 310.008, -5412346.009}}));
    EXPECT_EQ(level.scene.settings().max_distance(), 1e7);
  }
}

TEST_F(LayoutTest, SharingAShapeDoesNotMoveAMeshThatIsFarFromItsNode) {
  Gltf file;
  file.AddPoints({1e6, 0, 1, 1e6 + 1, 0, 0, 1e6, 0, 0})
      .Set("/meshes/0/primitives/0/attributes/POSITION", "1")
      .Set("/nodes/-", R"({"mesh": 0, "scale": [1.0000005, 1, 1]})")
      .Set("/scenes", "");
  const Level level = Import("a.glb", file.Glb());
  EXPECT_EQ(level.scene.shapes_size(), 1);
  EXPECT_NEAR(WorldCorners(level)[5][0], 1e6 + 0.5, 1e-5);
}

TEST_F(LayoutTest, AnObjectWithTooManyMaterialsBecomesSeveralBodies) {
  std::string text = "v 0 0 1\nv 1 0 0\nv 0 0 0\n";
  std::vector<std::string> names;
  for (int i = 0; i < 300; ++i) {
    absl::StrAppend(&text, "usemtl ", names.emplace_back(absl::StrCat("m", i)), "\nf 1 2 3\n");
  }
  const Level level = Import("a.obj", text, {.first_id = 7});
  EXPECT_THAT(BodyNames(level), ElementsAre("a", "a"));
  EXPECT_EQ(level.scene.shapes(0).mesh().materials_size(), 256);
  EXPECT_EQ(level.report.materials[0].id, 7);
  EXPECT_EQ(MaterialNames(level), names);
}

TEST_F(LayoutTest, RefusesOptionsOutOfRange) {
  const std::string file = WithNodes({R"("name": "a")", R"("name": "b")"});
  for (const double scale : {0.0, -1.0, std::nan(""), HUGE_VAL}) {
    EXPECT_THAT(Refusal("a.glb", file, {.scale = scale}), StartsWith("the scale must be from"));
  }
  EXPECT_EQ(Refusal("a.glb", file, {.first_id = 0}), "the first id must be at least 1");
  EXPECT_EQ(Refusal("a.glb", file, {.first_id = 2147483646}), "accepted");
  EXPECT_THAT(Refusal("a.glb", file, {.first_id = 2147483647}), StartsWith("it needs 2 ids"));
}

}  // namespace
}  // namespace taut::test
