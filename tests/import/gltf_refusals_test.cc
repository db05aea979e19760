#include <cmath>
#include <cstdint>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/import/fixture.h"

namespace taut::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;
using GltfRefusalTest = ImportTest;

Gltf Indexed(uint8_t last) {
  return Gltf()
      .Add<uint8_t>({0, 1, last}, R"("type": "SCALAR", "count": 3, "componentType": 5121)")
      .Set("/meshes/0/primitives/0/indices", "1");
}

TEST_F(GltfRefusalTest, NamesThePlaceAndTheReason) {
  struct Case {
    const char *pointer, *value, *message;
  };
  for (const auto& [pointer, value, message] : std::vector<Case>{
           {"/asset/version", R"("1.0")", R"(asset.version: it is glTF "1.0", not 2.0)"},
           {"/asset", "", "asset: it is missing"},
           {"/extensionsRequired/-", R"("EXT_unheard_of")", R"("EXT_unheard_of" cannot be read)"},
           {"/scene", "1", "scene: there is no scenes[1], as the file has 1"},
           {"/scenes/0/nodes/-", "0", "scenes[0] lists nodes[0] twice"},
           {"/nodes/0/mesh", R"("0")", "nodes[0].mesh: it must be a whole number"},
           {"/nodes/0/mesh", "4294967296", "nodes[0].mesh: it must be a whole number"},
           {"/nodes/0/children", "[0]", "nodes[0] is in a cycle"},
           {"/nodes", R"([{"mesh": 0}, {"children": [2]}, {"children": [1]}])",
            "nodes[1] is in a cycle"},
           {"/nodes", R"([{"children": [1, 1]}, {"mesh": 0}])",
            "nodes[1] is a child of nodes[0] and again of nodes[0]"},
           {"/nodes/-", R"({"children": [0]})", "nodes[0], which is a child of another node"},
           {"/nodes/0/translation", "[1, 2]", "nodes[0].translation: it must have 3 numbers"},
           {"/nodes/0/scale", "[1, null, 1]", "nodes[0].scale[1]: it must be a finite number"},
           {"/nodes/0/rotation", "[0, 0, 0, 0]", "nodes[0]: its rotation must be a quaternion"},
           {"/nodes/0/matrix", "[1,0,0,5, 0,1,0,0, 0,0,1,0, 0,0,0,1]", "listed by columns"},
           {"/nodes/0", R"({"scale": [2, 2, 2], "matrix": [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]})",
            "nodes[0]: a matrix cannot go with"},
           {"/nodes/0/translation", "[2e7, 0, 0]", R"(object "nodes[0]": it is over 1e+07 m)"},
           {"/nodes/0/scale", "[1e6, 1, 1]", R"(object "nodes[0]": it is 1e+06 m across)"},
           {"/meshes/0/primitives/0/attributes", "{}", "primitives[0] has no POSITION"},
           {"/meshes/0/primitives/0/material", "0", "material: there is no materials[0]"},
           {"/meshes/0/primitives/0/mode", "7", "meshes[0].primitives[0]: glTF has no mode 7"},
           {"/accessors/0/count", "4",
            "accessors[0]: it ends at byte 48, but bufferViews[0] has 36"},
           {"/accessors/0/count", "2000000000", "it may have at most 16777216 elements"},
           {"/accessors/0/byteOffset", "-4", "accessors[0].byteOffset: it must be a whole number"},
           {"/accessors/0/type", R"("VEC2")", "accessors[0]: its type must be VEC3"},
           {"/accessors/0/bufferView", "", "accessors[0] has no data"},
           {"/accessors/1/count", "2", "2 corners do not make whole triangles"},
           {"/accessors/1/componentType", "5120", "indices must be unsigned integers"},
           {"/accessors/0/sparse",
            R"({"count": 1, "values": {"bufferView": 0},
                "indices": {"bufferView": 1, "componentType": 5123}})",
            "accessors[0]: sparse: index 0 is 256, but there are 3 elements"},
           {"/bufferViews/0/byteOffset", "8", "ends at byte 44, but buffers[0] has 40"},
           {"/bufferViews/0/byteStride", "8", "its elements have 12 bytes"},
           {"/bufferViews/0/byteStride", "13", "bufferViews[0].byteStride: it must be a multiple"},
           {"/buffers/0/byteLength", "44", "buffers[0] is cut short, at 40 of 44 bytes"}}) {
    EXPECT_THAT(Refusal("a.glb", Indexed(2).Set(pointer, value).Glb()), HasSubstr(message));
  }
}

TEST_F(GltfRefusalTest, NamesTheElementThatIsBad) {
  EXPECT_EQ(Refusal("a.glb", Indexed(3).Glb()),
            "meshes[0].primitives[0]: indices: element 2 is 3, but there are 3 vertices");
  Gltf file;
  file.AddPoints({0, 0, 0, 1, NAN, 0, 0, 0, 1})
      .Set("/meshes/0/primitives/0/attributes/POSITION", "1");
  EXPECT_EQ(Refusal("a.glb", file.Glb()),
            "meshes[0].primitives[0]: POSITION: accessors[1]: element 1 is not finite");
  EXPECT_THAT(Refusal("a.gltf", "{\n\"asset\": ,"), HasSubstr("line 2"));
}

TEST_F(GltfRefusalTest, ABufferStaysInsideTheFilesDirectory) {
  const Gltf file;
  const std::string outside = directory_.Write("outside.bin", file.buffer());
  std::filesystem::create_directory(directory_.path() / "in");
  std::filesystem::create_symlink(outside, directory_.path() / "in/link.bin");
  const auto refusal = [&](const std::string& uri) { return Refusal("in/a.gltf", file.Text(uri)); };
  for (const std::string& uri :
       std::vector<std::string>{"../outside.bin", "x/../../outside.bin", "%2e%2e%2Foutside.bin",
                                "..\\outside.bin", outside, "file://" + outside, "a%00.bin"}) {
    EXPECT_THAT(refusal(uri), EndsWith("must be a path inside the file's directory")) << uri;
  }
  EXPECT_THAT(refusal("link.bin"), EndsWith("a link that leads out of the file's directory"));
  EXPECT_THAT(refusal("gone.bin"), HasSubstr(R"(buffers[0].uri "gone.bin": No such file)"));
  EXPECT_THAT(refusal("."), EndsWith("it is not a regular file"));
  EXPECT_THAT(refusal("data:application/octet-stream;base64,@@"), EndsWith("not in base64"));
}

TEST_F(GltfRefusalTest, CopiesAreCountedBeforeTheyAreMade) {
  constexpr int kTriangles = 2048, kCopies = 2049;
  std::vector<uint8_t> indices(3 * kTriangles);
  for (size_t i = 0; i < indices.size(); ++i) indices[i] = i % 3;
  Gltf file;
  file.Add(indices,
           absl::StrCat(R"("type": "SCALAR", "componentType": 5121, "count": )", indices.size()))
      .Set("/meshes/0/primitives/0/indices", "1")
      .AddPoints(std::vector<float>(3 * kCopies))
      .Set("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/TRANSLATION", "2");
  EXPECT_EQ(Import("a.glb", file.Glb()).scene.bodies_size(), kCopies);
  EXPECT_THAT(Refusal("a.glb", file.Glb(), {.merge = true}),
              StartsWith(R"(merging "nodes[0][2048]": the shapes would have over 4194304)"));
}

TEST_F(GltfRefusalTest, AFileOverTheLimitIsNotRead) {
  const std::string path = directory_.Write("a.glb", "glTF");
  std::filesystem::resize_file(path, (1 << 30) + 1);
  EXPECT_EQ(importer::Import(path).status(),
            absl::ResourceExhaustedError(path + ": a file may have at most 1024 MiB"));
}

TEST_F(GltfRefusalTest, ADamagedFileIsRefusedOrGivesASoundMesh) {
  const std::string whole = Indexed(2).Glb();
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_NE(Refusal(absl::StrCat("cut", size, ".glb"), whole.substr(0, size)), "accepted")
        << size;
  }
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes = whole;
    bytes[random() % bytes.size()] = trial % 2 == 0 ? random() : '0' + random() % 10;
    const auto level = importer::Import(directory_.Write(absl::StrCat(trial, ".glb"), bytes));
    if (!level.ok()) continue;
    ++accepted;
    for (const auto& [x, y, z] : Areas(*level)) EXPECT_GT(std::hypot(x, y, z), 0);
  }
  EXPECT_GT(accepted, 0);
}

}  // namespace
}  // namespace taut::test
