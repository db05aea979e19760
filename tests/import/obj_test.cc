#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "tests/import/fixture.h"

namespace taut::test {
namespace {

using testing::ElementsAre;
using testing::StartsWith;
using ObjTest = ImportTest;
using Outline = std::vector<std::pair<double, double>>;

const std::string kPoints = "v 0 0 1\nv 1 0 0\nv 0 0 0\n";

std::string Utf16(const std::string& latin1, bool big_endian) {
  std::string bytes;
  for (const char c : latin1) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

TEST_F(ObjTest, ReadsEveryWayOfWritingATriangle) {
  for (const std::string& text : std::vector<std::string>{
           kPoints + "f 1 2 3",
           kPoints + "f -3 -2 -1\nv 9 9 9\n",
           "f 1 2 3\n" + kPoints,
           "v 0 0 1 nan NaN -nan(ind)\nv 1 0 0 1.#QNAN 0 inf\nv 0 0 0\nf 1 2 3",
           kPoints + "vt 0 0\nvn 0 1 0\ns off\nf 1/1 2//1 3/1/1 # floor\n",
           kPoints + "f 1 \\\n 2\\ \r\n3\n",
           "# from C:\\levels\\\n" + kPoints + "f 1 2 3",
           "mtllib missing.mtl\no C:\\levels\\\n" + kPoints + "f 1 2 3",
           "\tv  -0 .0 +1.  1\nv\t10E-1 0 0 0.5 0.5 0.5\n\nv 0 0 0 #origin\nf 1 2 3 \n",
       }) {
    EXPECT_TRUE(Near(WorldCorners(Import("a.OBJ", text)), Gltf::kCorners, 0)) << text;
  }
}

TEST_F(ObjTest, ReadsEveryEncodingAndLineEnd) {
  const std::string latin1 = "o T\xFCr\n" + kPoints + "f 1 2 3\n";
  const std::string utf8 = absl::StrReplaceAll(latin1, {{"\xFC", "ü"}});
  for (const std::string& text :
       {latin1, utf8, "\xEF\xBB\xBF" + utf8, absl::StrReplaceAll(utf8, {{"\n", "\r\n"}}),
        absl::StrReplaceAll(utf8, {{"\n", "\r"}}), "\xFF\xFE" + Utf16(latin1, false),
        "\xFE\xFF" + Utf16(latin1, true), Utf16(latin1, false)}) {
    const Level level = Import("a.obj", text);
    EXPECT_TRUE(Near(WorldCorners(level), Gltf::kCorners, 0));
    EXPECT_THAT(BodyNames(level), ElementsAre("Tür"));
  }
}

TEST_F(ObjTest, NamesBodiesAndMaterialsWithoutTheirMtlFile) {
  const Level level = Import("yard.obj", kPoints + R"(mtllib gone.mtl
      f 1 2 3
      o empty
      o hall
      usemtl Material #25
      f 1 2 3
      g north wall
      f 1 2 3
      usemtl ice
      f 1 2 3
      g
      usemtl (null)
      f 1 2 3)");
  EXPECT_THAT(BodyNames(level), ElementsAre("yard", "hall", "hall/north wall"));
  EXPECT_THAT(MaterialNames(level), ElementsAre("", "Material #25", "", "Material #25", "ice"));
}

TEST_F(ObjTest, CountsWhatItLeavesOut) {
  const Level level = Import("a.obj", kPoints +
                                          "v 2 0 0\nf 1 2 3\nf 1 1 2\nf 3 2 4\nl 1 2\np 1\n"
                                          "o bow tie\nv 1 0 1\nf 1 2 5 3\n");
  EXPECT_EQ(level.report.losses.degenerate_triangles, 2);
  EXPECT_EQ(level.report.losses.points_and_lines, 2);
  EXPECT_EQ(level.report.losses.tangled_polygons, 1);
  EXPECT_EQ(level.scene.shapes(0).mesh().coordinates_size(), 3 * 3);
}

TEST_F(ObjTest, RefusesWhatHasNoSureMeaningAndNamesItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"v nan 0 0", R"("nan" is not finite)"},
      {"v 0 -inf 0", R"("-inf" is not finite)"},
      {"v 0 0 1e999", R"("1e999" is not finite)"},
      {"v 1,5 0 0", R"("1,5" is not a number; write a decimal point)"},
      {"v 1.5m 0 0", R"("1.5m" is not a number)"},
      {"v 0x10 0 0", R"("0x10" is not a number)"},
      {"v 0 0 1.#INF", R"("1.#INF" is not a number)"},
      {"v 1 2", "a vertex needs x, y and z, but this has 2"},
      {"v", "a vertex needs"},
      {"V 1 2 3", R"("V" is not an OBJ statement)"},
      {"f 1 2", "a face needs 3 corners"},
      {"f 0 1 2", "there is no vertex 0"},
      {"f 1 2 7", "there is no vertex 7, as the file has 6"},
      {"f -1 -2 -4", "there is no vertex -4, with 3 so far"},
      {"f 1 2 4294967299", R"("4294967299" is not a corner)"},
      {"f 1 2 3.5", R"("3.5" is not a corner)"},
      {"f 1 2 /3", R"("/3" is not a corner)"},
      {"f 1 \\\n2 x", R"("x" is not a corner)"},
      {"surf 0 1 0 1 1 2 3", "free-form surfaces"},
      {"o " + std::string(1025, 'a'), "a name may have at most 1024 bytes"}};
  for (const auto& [line, reason] : cases) {
    EXPECT_THAT(Refusal("a.obj", absl::StrCat("g \\\r\n a\r\n", kPoints, line, "\n", kPoints)),
                StartsWith("line 6: " + reason));
  }
}

TEST_F(ObjTest, RefusesFilesOfOtherKinds) {
  EXPECT_EQ(Refusal("a.obj", ""), "it has no triangles to import");
  EXPECT_EQ(Refusal("a.obj", kPoints + "l 1 2"), "it has only points and lines");
  EXPECT_THAT(Refusal("a.obj", kPoints + "f 1 1 1"), StartsWith("none of its 1 triangles has"));
  EXPECT_EQ(Refusal("a.obj", std::string("d\x86\x05\0\0\0", 6)),
            "it is neither text nor a GLB file");
  EXPECT_THAT(Refusal("a.ply", "ply"), StartsWith("it is not glTF or GLB"));
  EXPECT_THAT(Refusal("a.glb", "version https://git-lfs.github.com/spec/v1\n"),
              StartsWith("it is only a Git LFS pointer"));
}

class PolygonTest : public ImportTest {
 protected:
  // If all triangles face the polygon's way and their areas add up to its own, they tile it.
  Level ExpectTiled(const Outline& outline, int axis) {
    std::string text, face = "f";
    double area = 0;
    for (size_t i = 0; i < outline.size(); ++i) {
      const auto [u, v] = outline[i];
      const auto [next_u, next_v] = outline[(i + 1) % outline.size()];
      area += (u * next_v - v * next_u) / 2;
      Xyz point{};
      point[(axis + 1) % 3] = u;
      point[(axis + 2) % 3] = v;
      absl::StrAppendFormat(&text, "v %.9f %.9f %.9f\n", point[0], point[1], point[2]);
      absl::StrAppend(&face, " ", i + 1);
    }
    Level level = Import("a.obj", text + face);
    double sum = 0;
    for (const Xyz& part : Areas(level)) {
      EXPECT_GT(part[axis] * area, 0) << text;
      sum += part[axis];
    }
    EXPECT_NEAR(sum, area, 1e-4) << text;
    EXPECT_EQ(level.report.losses.tangled_polygons, 0) << text;
    return level;
  }
};

TEST_F(PolygonTest, AwkwardOutlinesAreTiledFromAnyCorner) {
  const Outline dart = {{0, 0}, {2, 1}, {4, 0}, {2, 3}};
  const Outline straight_corners = {{0, 0}, {1, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 2}, {0, 2}, {0, 1}};
  const Outline keyhole = {{0, 0}, {3, 0}, {3, 3}, {0, 3}, {0, 0},
                           {1, 1}, {1, 2}, {2, 2}, {2, 1}, {1, 1}};
  const Outline repeats = {{0, 0}, {2, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 1}, {1, 2}, {0, 2}};
  const Outline spike = {{0, 0}, {2, 0}, {2, 2}, {1, 2}, {1, 5}, {1, 2}, {0, 2}};
  for (auto [outline, without_area] : std::vector<std::pair<Outline, int>>{
           {dart, 0}, {straight_corners, 0}, {keyhole, 0}, {repeats, 2}, {spike, 2}}) {
    for (size_t i = 0; i < 2 * outline.size(); ++i) {
      std::rotate(outline.begin(), outline.begin() + 1, outline.end());
      if (i == outline.size()) std::ranges::reverse(outline);
      EXPECT_EQ(ExpectTiled(outline, i % 3).report.losses.degenerate_triangles, without_area);
    }
  }
}

TEST_F(PolygonTest, RandomStarsAndSkylinesAreTiled) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const int count = 4 + random() % 40;
    Outline star;
    Outline skyline = {{count, -1}};
    for (int i = 0; i < count; ++i) {
      const double angle = 2 * std::numbers::pi * i / count;
      const double radius = 0.5 + (random() % 1000) / 200.0;
      star.emplace_back(radius * std::cos(angle), radius * std::sin(angle));
      const double height = random() % 4;
      skyline.insert(skyline.end(), {{count - i, height}, {count - i - 1, height}});
    }
    skyline.emplace_back(0, -1);
    ExpectTiled(star, trial % 3);
    ExpectTiled(skyline, trial % 3);
  }
}

}  // namespace
}  // namespace taut::test
