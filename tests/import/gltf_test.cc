#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/import/fixture.h"

namespace taut::test {
namespace {

using testing::ElementsAre;

const std::string kPrimitive = "/meshes/0/primitives/0";

class GltfTest : public ImportTest {
 protected:
  Level Load() { return Import("a.glb", file_.Glb()); }
  std::vector<Xyz> Corners() { return WorldCorners(Load()); }
  void ShowAccessor(int index) {
    file_.Set(kPrimitive + "/attributes/POSITION", absl::StrCat(index));
  }

  Gltf file_;
};

TEST_F(GltfTest, TheBufferMayBeInsideOrBesideTheFile) {
  std::filesystem::create_directory(directory_.path() / "data");
  directory_.Write("data/a b+c.bin", file_.buffer());
  for (const std::string& bytes :
       {file_.Glb(), file_.Text(), "\xEF\xBB\xBF" + file_.Text(), file_.Text("data/a%20b+c.bin"),
        file_.Text(".\\data\\a b+c.bin")}) {
    EXPECT_TRUE(Near(WorldCorners(Import("a.gltf", bytes)), Gltf::kCorners, 0));
  }
}

TEST_F(GltfTest, WhatIsOnlyAboutLooksMayBeMissing) {
  file_.Set("/images", R"([{"uri": "gone.png"}, {"bufferView": 0, "mimeType": "image/png"}])")
      .Set("/buffers/-", R"({"uri": "animations.bin", "byteLength": 8})")
      .Set("/extensionsRequired", R"(["KHR_texture_basisu", "KHR_materials_unlit"])");
  EXPECT_TRUE(Near(Corners(), Gltf::kCorners, 0));
}

TEST_F(GltfTest, ReadsEachTypeOfIndex) {
  file_.Add<uint8_t>({1, 2, 0}, R"("type": "SCALAR", "count": 3, "componentType": 5121)")
      .Add<uint16_t>({1, 2, 0}, R"("type": "SCALAR", "count": 3, "componentType": 5123)")
      .Add<uint32_t>({1, 2, 0}, R"("type": "SCALAR", "count": 3, "componentType": 5125)");
  for (const char* accessor : {"1", "2", "3.0"}) {
    file_.Set(kPrimitive + "/indices", accessor);
    EXPECT_TRUE(Near(Corners(), {{1, 0, 0}, {0, 0, 0}, {0, 0, 1}})) << accessor;
  }
}

TEST_F(GltfTest, StripsAndFansKeepFacingOneWay) {
  file_.AddPoints({0, 0, 0, 0, 0, 1, 1, 0, 0, 1, 0, 1, 3, 0, 0}).Set(kPrimitive + "/mode", "5");
  ShowAccessor(1);
  EXPECT_TRUE(Near(Areas(Load()), {{0, 0.5, 0}, {0, 0.5, 0}, {0, 1, 0}}));
  file_.Add<uint8_t>({0, 1, 3, 4}, R"("type": "SCALAR", "count": 4, "componentType": 5121)")
      .Set(kPrimitive + "/indices", "2")
      .Set(kPrimitive + "/mode", "6");
  EXPECT_TRUE(Near(Areas(Load()), {{0, 0.5, 0}, {0, 1.5, 0}}));
}

TEST_F(GltfTest, ReadsQuantisedPositionsAtAStride) {
  file_
      .Add<int16_t>({7, 0, 0, 32767, 7, -32768, 0, 0, 7, 0, 0, 0},
                    R"("type": "VEC3", "count": 3, "componentType": 5122, "byteOffset": 2)")
      .Set("/bufferViews/1/byteStride", "8")
      .Set("/extensionsRequired", R"(["KHR_mesh_quantization"])");
  ShowAccessor(1);
  EXPECT_TRUE(Near(Corners(), {{0, 0, 32767}, {-32768, 0, 0}, {0, 0, 0}}));
  file_.Set("/accessors/1/normalized", "true");
  EXPECT_TRUE(Near(Corners(), {{0, 0, 1}, {-1, 0, 0}, {0, 0, 0}}));
}

TEST_F(GltfTest, SparseValuesReplaceOthersOrZeros) {
  file_.Add<uint16_t>({1, 2}, R"("type": "SCALAR", "count": 2, "componentType": 5123)")
      .AddPoints({5, 0, 0, 0, 6, 0})
      .Set("/accessors/0/sparse", R"({"count": 2, "values": {"bufferView": 2},
                                      "indices": {"bufferView": 1, "componentType": 5123}})");
  EXPECT_TRUE(Near(Corners(), {{0, 0, 1}, {5, 0, 0}, {0, 6, 0}}));
  file_.Set("/accessors/0/bufferView", "");
  EXPECT_TRUE(Near(Corners(), {{0, 0, 0}, {5, 0, 0}, {0, 6, 0}}));
}

TEST_F(GltfTest, MorphsByTheNodesWeightsOrElseTheMeshes) {
  file_.AddPoints({0, 4, 0, 0, 0, 0, 0, 0, 0})
      .Set(kPrimitive + "/targets", R"([{"POSITION": 1}])")
      .Set("/meshes/0/weights", "[0.5]");
  EXPECT_EQ(Corners()[0], (Xyz{0, 2, 1}));
  file_.Set("/nodes/0/weights", "[0.25]");
  EXPECT_EQ(Corners()[0], (Xyz{0, 1, 1}));
}

TEST_F(GltfTest, NamesMaterialsAndCountsWhatItSkips) {
  file_.Set("/materials", R"([{"name": "unused"}, {"name": "ice"}, {}])")
      .Set("/meshes/0/primitives/-", R"({"attributes": {"POSITION": 0}, "material": 2})")
      .Set("/meshes/0/primitives/-", R"({"attributes": {"POSITION": 0}, "material": 1})")
      .Set("/meshes/0/primitives/-", R"({"attributes": {"POSITION": 0}, "mode": 0})")
      .Set("/meshes/0/primitives/-", R"({"attributes": {"POSITION": 0}, "mode": 3})")
      .Set("/skins", R"([{"joints": [0]}])")
      .Set("/nodes/-", R"({"mesh": 0, "skin": 0})")
      .Set("/scenes/0/nodes/-", "1");
  const Level level = Load();
  EXPECT_THAT(MaterialNames(level), ElementsAre("", "materials[2]", "ice"));
  ASSERT_EQ(level.report.materials.size(), 2);
  EXPECT_EQ(level.report.materials[0].id, 2);
  EXPECT_EQ(level.report.losses.points_and_lines, 2);
  EXPECT_EQ(level.report.losses.skinned_meshes, 1);
}

TEST_F(GltfTest, TakesTheDefaultSceneOrTheFirstOrEveryNode) {
  file_
      .Set("/nodes", R"([{"mesh": 0}, {"mesh": 0, "name": "b", "children": [3, 2]},
                         {"mesh": 0, "name": "c"}, {"mesh": 0, "name": "d"}])")
      .Set("/scenes/-", R"({"nodes": [1]})");
  EXPECT_THAT(BodyNames(Load()), ElementsAre("nodes[0]"));
  file_.Set("/scene", "1");
  EXPECT_THAT(BodyNames(Load()), ElementsAre("b", "d", "c"));
  file_.Set("/scene", "").Set("/scenes", "").Set("/meshes/0/name", R"("a")");
  EXPECT_THAT(BodyNames(Load()), ElementsAre("a", "b", "d", "c"));
}

TEST_F(GltfTest, ScalesThenTurnsThenMovesFromTheChildUp) {
  // A quarter turn about Y takes X to -Z. The parent's matrix adds Z to X, and then 100 to Y.
  file_.Set("/nodes", R"([
      {"children": [1], "matrix": [1, 0, 0, 0,  0, 1, 0, 0,  1, 0, 1, 0,  0, 100, 0, 1]},
      {"mesh": 0, "scale": [2, 1, 3], "rotation": [0, 0.7, 0, 0.7], "translation": [10, 0, 0]}])");
  EXPECT_TRUE(Near(Corners(), {{13, 100, 0}, {8, 100, -2}, {10, 100, 0}}));
}

TEST_F(GltfTest, NormalisesARotation) {
  file_.Set("/nodes/0/rotation", "[0, 3, 0, 3]");
  EXPECT_TRUE(Near(Corners(), {{1, 0, 0}, {0, 0, -1}, {0, 0, 0}}));
}

TEST_F(GltfTest, SkipsAPrimitiveWithoutPositions) {
  file_.Set("/meshes/0/primitives/-", R"({"attributes": {"NORMAL": 0}})");
  EXPECT_TRUE(Near(Corners(), Gltf::kCorners));
  EXPECT_THAT(Load().report.notes,
              ElementsAre("meshes[0].primitives[1] has no POSITION, and is skipped"));
}

TEST_F(GltfTest, ABodyKeepsItsNameWithinTheLimit) {
  std::string name = "a";
  while (name.size() < 1023) name += "ü";
  const std::string text = "o " + name + "\ng b\nv 0 0 1\nv 1 0 0\nv 0 0 0\nf 1 2 3\n";
  EXPECT_EQ(Import("a.obj", text).scene.bodies(0).name(), name + "/");
  EXPECT_EQ(Import("a.obj", "o x" + text.substr(2)).scene.bodies(0).name(), "x" + name);
  EXPECT_EQ(
      Import("a.obj", "o xy\ng " + text.substr(3, 1022) + text.substr(1029)).scene.bodies(0).name(),
      "xy/" + name.substr(1, 1020));
}

TEST_F(GltfTest, ReadsAChainOfNodesTooDeepForRecursion) {
  constexpr int kDepth = 50'000;
  std::string nodes = "[";
  for (int i = 1; i <= kDepth; ++i) {
    absl::StrAppend(&nodes, R"({"translation": [0, 1, 0], "children": [)", i, "]},");
  }
  file_.Set("/nodes", nodes + R"({"mesh": 0}])");
  EXPECT_EQ(Corners()[2], (Xyz{0, kDepth, 0}));
}

TEST_F(GltfTest, GpuInstancesAreBodiesWithOneShape) {
  file_.AddPoints({0, 0, 0, 5, 0, 0})
      .Add<float>({0, 0, 0, 1, 0, 1, 0, 0}, R"("type": "VEC4", "count": 2, "componentType": 5126)")
      .Set("/nodes/0", R"({"mesh": 0, "name": "tree", "translation": [0, 1, 0], "extensions":
          {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1, "ROTATION": 2}}}})");
  const Level level = Load();
  EXPECT_THAT(BodyNames(level), ElementsAre("tree[0]", "tree[1]"));
  EXPECT_EQ(level.scene.shapes_size(), 1);
  EXPECT_TRUE(Near(WorldCorners(level),
                   {{0, 1, 1}, {1, 1, 0}, {0, 1, 0}, {5, 1, -1}, {4, 1, 0}, {5, 1, 0}}));
}

}  // namespace
}  // namespace taut::test
