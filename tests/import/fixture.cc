#include "tests/import/fixture.h"

#include <stdexcept>

#include "Eigen/Geometry"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "nlohmann/json.hpp"

namespace taut::test {
namespace {

using Eigen::Vector3d;
using nlohmann::json;

Vector3d Wide(const v1::Vec3& v) { return {v.x(), v.y(), v.z()}; }

const v1::Mesh& MeshOf(const Level& level, const v1::Body& body) {
  return level.scene.shapes(body.shape() - level.scene.shapes(0).id()).mesh();
}

std::string Word(uint32_t word) { return {reinterpret_cast<const char*>(&word), sizeof word}; }

}  // namespace

Level ImportTest::Import(const std::string& name, const std::string& bytes,
                         const Options& options) {
  absl::StatusOr<Level> level = importer::Import(directory_.Write(name, bytes), options);
  if (!level.ok()) throw std::runtime_error(level.status().ToString());
  return *std::move(level);
}

std::string ImportTest::Refusal(const std::string& name, const std::string& bytes,
                                const Options& options) {
  const std::string path = directory_.Write(name, bytes);
  const absl::Status status = importer::Import(path, options).status();
  return status.ok() ? "accepted" : std::string(absl::StripPrefix(status.message(), path + ": "));
}

std::vector<Xyz> WorldCorners(const Level& level) {
  std::vector<Xyz> corners;
  for (const v1::Body& body : level.scene.bodies()) {
    const v1::Quat& q = body.rotation();
    const Eigen::Quaterniond turn(body.has_rotation() ? q.w() : 1, q.x(), q.y(), q.z());
    const v1::Mesh& mesh = MeshOf(level, body);
    for (const uint32_t index : mesh.indices()) {
      const Eigen::Vector3f vertex(&mesh.coordinates().Get(3 * index));
      const Vector3d p = Wide(body.position()) + turn * vertex.cast<double>();
      corners.push_back({p.x(), p.y(), p.z()});
    }
  }
  return corners;
}

std::vector<Xyz> Areas(const Level& level) {
  const std::vector<Xyz> corners = WorldCorners(level);
  const auto at = [&](size_t i) { return Vector3d(corners[i].data()); };
  std::vector<Xyz> areas;
  for (size_t i = 0; i < corners.size(); i += 3) {
    const Vector3d area = (at(i + 1) - at(i)).cross(at(i + 2) - at(i)) / 2;
    areas.push_back({area.x(), area.y(), area.z()});
  }
  return areas;
}

std::vector<std::string> MaterialNames(const Level& level) {
  std::vector<std::string> names;
  for (const v1::Body& body : level.scene.bodies()) {
    const v1::Mesh& mesh = MeshOf(level, body);
    for (int i = 0; i < mesh.indices_size() / 3; ++i) {
      std::string& name = names.emplace_back();
      if (mesh.materials().empty()) continue;
      const int place = mesh.triangle_materials().empty() ? 0 : mesh.triangle_materials(i);
      for (const importer::NamedMaterial& material : level.report.materials) {
        if (material.id == mesh.materials(place).id()) name = material.name;
      }
    }
  }
  return names;
}

std::vector<std::string> BodyNames(const Level& level) {
  std::vector<std::string> names;
  names.reserve(level.report.bodies.size());
  for (const importer::NamedBody& body : level.report.bodies) names.push_back(body.name);
  return names;
}

testing::AssertionResult Near(const std::vector<Xyz>& actual, const std::vector<Xyz>& expected,
                              double tolerance) {
  bool near = actual.size() == expected.size();
  for (size_t i = 0; near && i < actual.size(); ++i) {
    near = (Vector3d(actual[i].data()) - Vector3d(expected[i].data())).norm() <= tolerance;
  }
  if (near) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << testing::PrintToString(actual) << " is not " << testing::PrintToString(expected);
}

Gltf::Gltf()
    : json_(R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
                "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}]})") {
  AddPoints({0, 0, 1, 1, 0, 0, 0, 0, 0});
}

Gltf& Gltf::Set(const std::string& pointer, const std::string& value) {
  json root = json::parse(json_);
  const json::json_pointer place(pointer);
  if (value.empty()) {
    root[place.parent_pointer()].erase(place.back());
  } else {
    root[place] = json::parse(value);
  }
  json_ = root.dump();
  return *this;
}

Gltf& Gltf::AddBytes(const std::string& bytes, const std::string& members) {
  Set("/bufferViews/-", absl::StrCat(R"({"buffer": 0, "byteOffset": )", buffer_.size(),
                                     R"(, "byteLength": )", bytes.size(), "}"));
  buffer_ += bytes + std::string(-bytes.size() % 4, '\0');
  Set("/buffers/0/byteLength", absl::StrCat(buffer_.size()));
  return Set("/accessors/-", absl::StrCat(R"({"bufferView": )", views_++, ", ", members, "}"));
}

Gltf& Gltf::AddPoints(const std::vector<float>& coordinates) {
  return Add(coordinates, absl::StrCat(R"("type": "VEC3", "componentType": 5126, "count": )",
                                       coordinates.size() / 3));
}

std::string Gltf::Text() const {
  return Text("data:application/octet-stream;base64," + absl::Base64Escape(buffer_));
}

std::string Gltf::Text(const std::string& uri) const {
  return Gltf(*this).Set("/buffers/0/uri", json(uri).dump()).json_;
}

std::string Gltf::Glb() const {
  const std::string text = json_ + std::string(-json_.size() % 4, ' ');
  const std::string chunks = absl::StrCat(Word(text.size()), "JSON", text, Word(buffer_.size()),
                                          std::string("BIN\0", 4), buffer_);
  return absl::StrCat("glTF", Word(2), Word(12 + chunks.size()), chunks);
}

}  // namespace taut::test
