// Runs the real `taut import`, and simulates what it writes.
#include <filesystem>
#include <iterator>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "taut/client/scene_file.h"
#include "tests/import/fixture.h"

namespace taut::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

// In centimetres with Z up: a floor of two tiles, 1.5 m high and 2 km from the origin.
constexpr char kYard[] = R"(mtllib yard.mtl
v 199500 -500 150
v 200000 -500 150
v 200000 500 150
v 199500 500 150
v 200500 -500 150
v 200500 500 150
o west
usemtl stone
f 1 2 3 4
f 1 1 2
o east
usemtl ice
f 2 5 6 3
)";

class ImportCliTest : public ImportTest {
 protected:
  Exit Run(const std::string& file, const std::string& output,
           const std::vector<std::string>& flags = {}) {
    std::vector<std::string> words = {kTaut, "import", file, "-o", output};
    words.insert(words.end(), flags.begin(), flags.end());
    return RunToEnd(words);
  }

  // Adds a body to the scene, and returns its row of `taut run --poses` after two seconds.
  std::vector<double> Simulate(json shape, json body) {
    json scene = json::parse(ReadFile(scene_));
    shape["id"] = body["shape"] = 1000;
    scene["shapes"].push_back(shape);
    scene["bodies"].push_back(body);
    const std::string poses = directory_.path() / "poses.csv";
    const Exit exit = RunToEnd({kTaut, "run", directory_.Write("played.json", scene.dump()),
                                "--ticks", "120", "--every", "120", "--poses", poses});
    EXPECT_EQ(exit.status, 0) << exit.err;
    const std::vector<std::string> rows = absl::StrSplit(ReadFile(poses), '\n');
    return json::parse("[" + rows.at(1) + "]");
  }

  enum Column { kX = 2, kY = 3, kVx = 9, kVy = 10 };

  std::string yard_ = directory_.Write("yard.obj", kYard);
  std::string scene_ = directory_.path() / "scene.json";
};

TEST_F(ImportCliTest, ABallComesToRestOnAnImportedFloor) {
  const auto expect_rest = [&](double x, double floor) {
    const std::vector<double> ball = Simulate(
        {{"sphere", {{"radius", 0.25}}}}, {{"position", {{"x", x}, {"y", floor + 1}, {"z", 1}}}});
    EXPECT_NEAR(ball[kX], x, 1e-3);
    EXPECT_NEAR(ball[kY], floor + 0.25, 5e-3);
    EXPECT_NEAR(ball[kVy], 0, 1e-3);
  };
  ASSERT_EQ(Run(yard_, scene_, {"--scale", "0.01", "--up-axis", "Z"}).status, 0);
  expect_rest(2002, 1.5);

  // The mirror puts the triangle at x < 0.
  Gltf file;
  file.Set("/nodes/0", R"({"mesh": 0, "scale": [-8, 1, 8], "translation": [0, -2, 0]})");
  ASSERT_EQ(Run(directory_.Write("a.glb", file.Glb()), scene_).status, 0);
  expect_rest(-2, -2);
}

TEST_F(ImportCliTest, ABoxSlidesOverTheJoinOfMergedTiles) {
  ASSERT_EQ(Run(yard_, scene_, {"--scale", "0.01", "--up-axis", "z", "--merge"}).status, 0);
  const std::vector<double> box =
      Simulate(json::parse(R"({"box": {"half_extents": {"x": 0.5, "y": 0.5, "z": 0.5}}})"),
               json::parse(R"({"position": {"x": 1997, "y": 2}, "linear_velocity": {"x": 3},
                               "friction": 0})"));
  EXPECT_NEAR(box[kX], 2003, 0.01);
  EXPECT_NEAR(box[kVx], 3, 0.01);
}

TEST_F(ImportCliTest, SaysWhichIdEachNameGot) {
  EXPECT_EQ(Run(yard_, scene_).out, absl::StrCat(R"(      body       shape  triangles  name
         1           1          2  west
         2           2          2  east

  material  name
         1  stone
         2  ice

wrote )",
                                                 scene_, R"(: bodies 2, shapes 2, triangles 4
triangles without area dropped: 1
)"));
  EXPECT_EQ(json::parse(Run(yard_, scene_, {"--json", "--merge", "--first-id", "50"}).out),
            json::parse(R"({"bodies": [{"id": 50, "name": "yard", "shape": 50, "triangles": 4}],
                "materials": [{"id": 50, "name": "stone"}, {"id": 51, "name": "ice"}],
                "degenerate_triangles": 1, "points_and_lines": 0, "skinned_meshes": 0,
                "tangled_polygons": 0})"));
}

TEST_F(ImportCliTest, TheFileHoldsTheSceneThatTheLibraryGives) {
  ASSERT_EQ(Run(yard_, scene_, {"--scale", "3.3"}).status, 0);
  const absl::StatusOr<v1::Scene> scene = client::LoadScene(scene_);
  ASSERT_TRUE(scene.ok()) << scene.status();
  EXPECT_TRUE(scene->has_settings());
  EXPECT_EQ(scene->DebugString(), Import("yard.obj", kYard, {.scale = 3.3}).scene.DebugString());
}

TEST_F(ImportCliTest, NamesStayText) {
  Gltf file;
  file.Set("/nodes/0/name", R"("a\u001b[2J\n\u009b")");
  const std::string path = directory_.Write("a.glb", file.Glb());
  EXPECT_THAT(Run(path, scene_).out, HasSubstr(R"(a\x1b[2J\x0a\xc2\x9b)"));
  EXPECT_THAT(Run(path, scene_, {"--json"}).out, HasSubstr(R"("a\u001b[2J\n\u009b")"));
  EXPECT_THAT(Run(directory_.Write("a.obj", "v \x1b 0 0"), scene_).err,
              HasSubstr(R"(a.obj: line 1: "\x1b" is not a number)"));
}

TEST_F(ImportCliTest, AFailureLeavesEveryFileAsItWas) {
  const Gltf file;
  const std::string buffer = directory_.Write("a.bin", file.buffer());
  const std::string gltf = directory_.Write("a.gltf", file.Text("a.bin"));
  const std::string link = directory_.path() / "link.json";
  fs::create_symlink(gltf, link);
  for (const std::string& output : {gltf, buffer, link}) {
    const Exit exit = Run(gltf, output);
    EXPECT_EQ(exit.status, 1);
    EXPECT_THAT(exit.err, HasSubstr("the level was imported from it"));
  }
  EXPECT_EQ(ReadFile(gltf), file.Text("a.bin"));
  EXPECT_EQ(ReadFile(buffer), file.buffer());

  directory_.Write("scene.json", "old");
  EXPECT_EQ(Run(buffer, scene_).status, 1);
  EXPECT_EQ(Run(gltf, scene_, {"--up-axis", "w"}).status, 2);
  EXPECT_EQ(Run(gltf, scene_, {"--scale", "0,01"}).status, 2);
  EXPECT_EQ(ReadFile(scene_), "old");
  EXPECT_THAT(Run(gltf, directory_.path()).err, HasSubstr("it is not a regular file"));
  EXPECT_THAT(Run(gltf, directory_.path() / "gone/a.json").err, HasSubstr("No such file"));
  EXPECT_EQ(std::distance(fs::directory_iterator(directory_.path()), {}), 5);
}

}  // namespace
}  // namespace taut::test
