#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "draco/compression/encode.h"
#include "draco/mesh/triangle_soup_mesh_builder.h"
#include "meshoptimizer.h"
#include "tests/import/fixture.h"

namespace taut::test {
namespace {

using testing::HasSubstr;
using CompressionTest = ImportTest;

constexpr std::array<float, 9> kCoordinates = {0, 0, 2, 3, 0, 0, 0, 0, 0};

TEST_F(CompressionTest, ReadsDraco) {
  draco::TriangleSoupMeshBuilder builder;
  builder.Start(1);
  const int attribute =
      builder.AddAttribute(draco::GeometryAttribute::POSITION, 3, draco::DT_FLOAT32);
  builder.SetAttributeValuesForFace(attribute, draco::FaceIndex(0), kCoordinates.data(),
                                    &kCoordinates[3], &kCoordinates[6]);
  draco::Encoder encoder;
  encoder.SetAttributeQuantization(draco::GeometryAttribute::POSITION, 14);
  draco::EncoderBuffer packed;
  ASSERT_TRUE(encoder.EncodeMeshToBuffer(*builder.Finalize(), &packed).ok());
  Gltf file;
  file.Add(*packed.buffer(), R"("type": "SCALAR", "componentType": 5121, "count": 1)")
      .Set("/accessors/0/bufferView", "")
      .Set("/extensionsRequired", R"(["KHR_draco_mesh_compression"])")
      .Set("/meshes/0/primitives/0/extensions/KHR_draco_mesh_compression",
           R"({"bufferView": 1, "attributes": {"POSITION": 0}})");
  EXPECT_TRUE(Near(Areas(Import("a.glb", file.Glb())), {{0, 3, 0}}, 1e-3));
  EXPECT_THAT(Refusal("a.glb", file.Set("/bufferViews/1/byteLength", "20").Glb()),
              HasSubstr("its data cannot be decoded"));
}

TEST_F(CompressionTest, ReadsMeshopt) {
  std::vector<uint8_t> vertices(1024), indices(1024);
  const std::array<uint32_t, 3> corners = {0, 2, 1};
  vertices.resize(meshopt_encodeVertexBuffer(vertices.data(), 1024, kCoordinates.data(), 3, 12));
  indices.resize(meshopt_encodeIndexBuffer(indices.data(), 1024, corners.data(), 3));
  Gltf file;
  const auto pack = [&](const std::vector<uint8_t>& bytes, const char* accessor, int view,
                        const char* mode, int stride) {
    const size_t offset = file.buffer().size();
    file.Add(bytes, accessor)
        .Set(absl::StrFormat("/bufferViews/%d", view),
             absl::StrFormat(
                 R"({"buffer": 1, "byteLength": 36, "extensions": {"EXT_meshopt_compression":
            {"buffer": 0, "byteOffset": %d, "byteLength": %d, "mode": "%s", "byteStride": %d, "count": 3}}})",
                 offset, bytes.size(), mode, stride));
  };
  pack(vertices, R"("type": "VEC3", "componentType": 5126, "count": 3)", 1, "ATTRIBUTES", 12);
  pack(indices, R"("type": "SCALAR", "componentType": 5123, "count": 3)", 2, "TRIANGLES", 2);
  file.Set("/buffers/-", R"({"byteLength": 72})")
      .Set("/extensionsRequired", R"(["EXT_meshopt_compression"])")
      .Set("/meshes/0/primitives/0", R"({"attributes": {"POSITION": 1}, "indices": 2})");
  EXPECT_TRUE(Near(Areas(Import("a.glb", file.Glb())), {{0, -3, 0}}));
  const std::string packed = "/bufferViews/1/extensions/EXT_meshopt_compression/";
  EXPECT_THAT(Refusal("a.glb", file.Set(packed + "byteLength", "9").Glb()),
              HasSubstr("is damaged"));
  EXPECT_THAT(Refusal("a.glb", file.Set(packed + "byteStride", "7").Glb()),
              HasSubstr("of 7 bytes"));
}

}  // namespace
}  // namespace taut::test
