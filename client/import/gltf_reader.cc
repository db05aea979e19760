// Reads a glTF file's default scene: its physics if it has any, or else an object for each mesh.
#include <array>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "client/import/errors.h"
#include "client/import/gltf_accessors.h"
#include "client/import/gltf_buffers.h"
#include "client/import/gltf_json.h"
#include "client/import/gltf_meshes.h"
#include "client/import/gltf_nodes.h"
#include "client/import/gltf_physics.h"
#include "client/import/readers.h"
#include "taut/limits.h"

namespace taut::importer {
namespace {

using Numbers = std::span<const double>;

class ObjectReader {
 public:
  ObjectReader(const GltfJson& file, GltfAccessors& accessors, GltfMeshes& meshes, Model& model)
      : file_(file), model_(model), accessors_(accessors), meshes_(meshes) {}

  absl::Status Visit(const PlacedNode& placed) {
    const GltfJson& node = file_["nodes"][placed.index];
    if (!node.contains("mesh")) return absl::OkStatus();
    if (node.contains("skin")) {  // its joints place it, not its node
      ++model_.losses.skinned_meshes;
      return absl::OkStatus();
    }
    const absl::StatusOr<uint32_t> surface = meshes_.SurfaceOf(node);
    TAUT_RETURN_IF_ERROR(surface.status());
    const Object object = {NameOfNode(file_, placed.index), *surface, placed.transform,
                           TextIn(file_["meshes"][IndexIn(node, "mesh")], "name")};
    const GltfJson& instances = ExtensionOf(node, kInstancing);
    return At(instances.is_null() ? Add(object) : AddInstances(object, instances["attributes"]),
              "nodes[", placed.index, "]");
  }

 private:
  absl::Status Add(Object object) {
    if (model_.objects.size() == limits::kMaxBodies) {
      return OverLimit("a file may have at most ", limits::kMaxBodies, " objects");
    }
    model_.objects.push_back(std::move(object));
    return absl::OkStatus();
  }

  absl::Status AddInstances(const Object& object, const GltfJson& attributes) {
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
      if (!attributes.contains(column.name)) continue;
      auto numbers = accessors_.Read(attributes[column.name], column.width);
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
      TAUT_RETURN_IF_ERROR(Add({absl::StrCat(object.name, "[", i, "]"), object.surface,
                                object.transform * *local, object.mesh_name}));
    }
    return absl::OkStatus();
  }

  const GltfJson& file_;
  Model& model_;
  GltfAccessors& accessors_;
  GltfMeshes& meshes_;
};

// Earlier drafts, and extensions for vehicles, which a file may use without requiring them.
void NoteOtherPhysics(const GltfJson& file, Notes& notes) {
  for (const GltfJson& entry : Member(file, "extensionsUsed")) {
    const std::string name = entry;
    if (absl::StartsWith(name, "OMI_vehicle") || name == "KHR_rigid_bodies" ||
        name == "MSFT_rigid_bodies" || name == "MSFT_physics") {
      notes.Add("the extension ", Quoted(name), " is not read");
    }
  }
}

}  // namespace

absl::StatusOr<Model> ReadGltf(absl::string_view json, absl::string_view chunk,
                               const std::string& path, const Options& options) {
  const absl::StatusOr<GltfJson> file = ParseGltf(json);
  TAUT_RETURN_IF_ERROR(file.status());
  const absl::StatusOr<std::vector<int>> roots = FindRoots(*file);
  TAUT_RETURN_IF_ERROR(roots.status());
  const absl::StatusOr<std::vector<PlacedNode>> nodes = PlaceNodes(*file, *roots);
  TAUT_RETURN_IF_ERROR(nodes.status());

  Model model;
  for (const GltfJson& material : Member(*file, "materials")) {
    const std::string name = TextIn(material, "name");
    model.materials.push_back(name.empty() ? absl::StrCat("materials[", model.materials.size(), "]")
                                           : name);
  }
  GltfBuffers buffers(*file, chunk, path);
  GltfAccessors accessors(*file, buffers);
  GltfMeshes meshes(*file, buffers, accessors, model);
  if (!options.plain) {
    NoteOtherPhysics(*file, model.notes);
    TAUT_RETURN_IF_ERROR(ReadGltfPhysics(*file, *nodes, options.scale, meshes, model));
  }
  if (model.bodies.empty()) {
    ObjectReader reader(*file, accessors, meshes, model);
    for (const PlacedNode& node : *nodes) TAUT_RETURN_IF_ERROR(reader.Visit(node));
  } else if (options.dynamic || options.merge) {
    model.notes.Add("the file has bodies of its own, so --dynamic and --merge need --plain");
  }
  model.files = buffers.Files();
  return model;
}

}  // namespace taut::importer
