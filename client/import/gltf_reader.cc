// Walks a glTF file's default scene, and makes an object of each node that has a mesh.
#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "Eigen/Geometry"
#include "absl/strings/ascii.h"
#include "client/import/errors.h"
#include "client/import/gltf_accessors.h"
#include "client/import/gltf_buffers.h"
#include "client/import/gltf_json.h"
#include "client/import/gltf_meshes.h"
#include "client/import/readers.h"
#include "taut/limits.h"
#include "tiny_gltf.h"

namespace taut::importer {
namespace {

constexpr int kNoParent = -1;

using Numbers = std::span<const double>;

// Each part may be empty.
absl::StatusOr<Transform> Compose(Numbers translation, Numbers rotation, Numbers scale) {
  Transform transform;
  if (!translation.empty()) transform.translation = Point(translation.data());
  if (!rotation.empty()) {
    const Eigen::Quaterniond turn(rotation.data());
    // Wide enough for one typed as [0, 0.7, 0, 0.7].
    if (std::abs(turn.norm() - 1) > 0.05) {
      return Invalid("its rotation must be a quaternion of length 1, not ", turn.norm());
    }
    transform.linear = turn.normalized().toRotationMatrix();
  }
  if (!scale.empty()) transform.linear *= Point(scale.data()).asDiagonal();
  return transform;
}

absl::StatusOr<Transform> LocalTransform(const tinygltf::Node& node) {
  if (node.matrix.empty()) return Compose(node.translation, node.rotation, node.scale);
  const Eigen::Matrix4d matrix(node.matrix.data());
  if ((matrix.row(3) - Eigen::RowVector4d::UnitW()).norm() > 1e-5) {
    return Invalid("its matrix must be listed by columns, with a last row of 0, 0, 0, 1");
  }
  return Transform{matrix.topLeftCorner<3, 3>(), matrix.topRightCorner<3, 1>()};
}

// Refuses nodes that are not a forest. With two parents each, 30 would show a mesh a billion times.
absl::StatusOr<std::vector<int>> FindParents(const std::vector<tinygltf::Node>& nodes) {
  const int count = nodes.size();
  std::vector<int> parents(count, kNoParent);
  for (int i = 0; i < count; ++i) {
    for (const int child : nodes[i].children) {
      if (parents[child] != kNoParent) {
        return Invalid("nodes[", child, "] is a child of nodes[", parents[child],
                       "] and again of nodes[", i, "], but nodes must form trees, without cycles");
      }
      parents[child] = i;
    }
  }
  std::vector<int> reached_from(count, -1);
  for (int start = 0; start < count; ++start) {
    int node = start;
    for (; node != kNoParent && reached_from[node] < 0; node = parents[node]) {
      reached_from[node] = start;
    }
    if (node != kNoParent && reached_from[node] == start) {
      return Invalid("nodes[", node, "] is in a cycle: it is its own ancestor");
    }
  }
  return parents;
}

// Those of the default scene, or else of the first. A file without scenes gives all that it has.
absl::StatusOr<std::vector<int>> FindRoots(const tinygltf::Model& file) {
  const absl::StatusOr<std::vector<int>> parents = FindParents(file.nodes);
  TAUT_RETURN_IF_ERROR(parents.status());
  if (file.scenes.empty()) {
    std::vector<int> roots;
    for (size_t i = 0; i < parents->size(); ++i) {
      if ((*parents)[i] == kNoParent) roots.push_back(i);
    }
    return roots;
  }
  const int scene = std::max(file.defaultScene, 0);
  std::vector<bool> listed(file.nodes.size());
  for (const int root : file.scenes[scene].nodes) {
    if (listed[root] || (*parents)[root] != kNoParent) {
      return Invalid("scenes[", scene, "] lists nodes[", root, "]",
                     listed[root] ? " twice" : ", which is a child of another node");
    }
    listed[root] = true;
  }
  return file.scenes[scene].nodes;
}

std::string NameOr(const std::string& name, const char* list, size_t index) {
  return name.empty() ? absl::StrCat(list, "[", index, "]") : name;
}

class SceneWalker {
 public:
  SceneWalker(const tinygltf::Model& file, GltfBuffers& buffers, Model& model)
      : file_(file), model_(model), accessors_(file, buffers), meshes_(file, accessors_, model) {}

  absl::Status Walk(const std::vector<int>& roots) {
    // Not by recursion, as the file chooses the depth.
    std::vector<std::pair<int, Transform>> pending;
    const auto push = [&](const std::vector<int>& nodes, const Transform& parent) {
      for (size_t i = nodes.size(); i-- > 0;) pending.emplace_back(nodes[i], parent);
    };
    for (push(roots, {}); !pending.empty();) {
      const auto [index, parent] = pending.back();
      pending.pop_back();
      const absl::StatusOr<Transform> local = LocalTransform(file_.nodes[index]);
      TAUT_RETURN_IF_ERROR(At(local.status(), "nodes[", index, "]"));
      const Transform world = parent * *local;
      TAUT_RETURN_IF_ERROR(Visit(index, world));
      push(file_.nodes[index].children, world);
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Visit(int index, const Transform& world) {
    const tinygltf::Node& node = file_.nodes[index];
    if (node.mesh < 0) return absl::OkStatus();
    if (node.skin >= 0) {  // its joints place it, not its node
      ++model_.losses.skinned_meshes;
      return absl::OkStatus();
    }
    const absl::StatusOr<uint32_t> surface = meshes_.SurfaceOf(node);
    TAUT_RETURN_IF_ERROR(surface.status());
    const std::string& name = node.name.empty() ? file_.meshes[node.mesh].name : node.name;
    const Object object = {NameOr(name, "nodes", index), *surface, world};
    const auto instances = node.extensions.find(kInstancing);
    return At(instances == node.extensions.end()
                  ? Add(object)
                  : AddInstances(object, instances->second.Get("attributes")),
              "nodes[", index, "]");
  }

  absl::Status Add(Object object) {
    if (model_.objects.size() == limits::kMaxBodies) {
      return OverLimit("a file may have at most ", limits::kMaxBodies, " objects");
    }
    model_.objects.push_back(std::move(object));
    return absl::OkStatus();
  }

  absl::Status AddInstances(const Object& object, const tinygltf::Value& attributes) {
    struct Column {
      const char* name;
      size_t width;
      std::vector<double> numbers;

      Numbers operator[](size_t i) const {
        return numbers.empty() ? Numbers() : Numbers(numbers).subspan(i * width, width);
      }
    };
    std::array<Column, 3> columns = {{{"TRANSLATION", 3}, {"ROTATION", 4}, {"SCALE", 3}}};
    size_t count = 0;
    for (Column& column : columns) {
      if (!attributes.Has(column.name)) continue;
      auto numbers = accessors_.Read(attributes.Get(column.name).GetNumberAsInt(), column.width);
      TAUT_RETURN_IF_ERROR(At(numbers.status(), column.name));
      if (count != 0 && numbers->size() != count * column.width) {
        return Invalid("the attributes of its instances differ in count");
      }
      column.numbers = *std::move(numbers);
      count = column.numbers.size() / column.width;
    }
    if (count == 0) return Invalid("its instances have no TRANSLATION, ROTATION or SCALE");
    for (size_t i = 0; i < count; ++i) {
      const absl::StatusOr<Transform> local = Compose(columns[0][i], columns[1][i], columns[2][i]);
      TAUT_RETURN_IF_ERROR(At(local.status(), "instance ", i));
      TAUT_RETURN_IF_ERROR(
          Add({absl::StrCat(object.name, "[", i, "]"), object.surface, object.transform * *local}));
    }
    return absl::OkStatus();
  }

  const tinygltf::Model& file_;
  Model& model_;
  GltfAccessors accessors_;
  GltfMeshes meshes_;
};

}  // namespace

absl::StatusOr<Model> ReadGltf(absl::string_view json, absl::string_view chunk,
                               const std::string& path) {
  absl::StatusOr<CheckedGltf> checked = CheckGltf(json);
  TAUT_RETURN_IF_ERROR(checked.status());
  tinygltf::Model file;
  std::string error, warning;
  if (!tinygltf::TinyGLTF().LoadASCIIFromString(&file, &error, &warning, checked->json.data(),
                                                checked->json.size(), "")) {
    return Invalid(absl::StripAsciiWhitespace(error));
  }
  const absl::StatusOr<std::vector<int>> roots = FindRoots(file);
  TAUT_RETURN_IF_ERROR(roots.status());

  Model model;
  for (const tinygltf::Material& material : file.materials) {
    model.materials.push_back(NameOr(material.name, "materials", model.materials.size()));
  }
  GltfBuffers buffers(std::move(checked->buffers), chunk, path);
  TAUT_RETURN_IF_ERROR(SceneWalker(file, buffers, model).Walk(*roots));
  model.files = buffers.Files();
  return model;
}

}  // namespace taut::importer
