#ifndef TAUT_CLIENT_IMPORT_GLTF_MESHES_H_
#define TAUT_CLIENT_IMPORT_GLTF_MESHES_H_

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/import/gltf_accessors.h"
#include "client/import/model.h"
#include "tiny_gltf.h"

namespace taut::importer {

// Adds glTF meshes to a model as surfaces.
class GltfMeshes {
 public:
  GltfMeshes(const tinygltf::Model& file, GltfAccessors& accessors, Model& model)
      : file_(file), accessors_(accessors), model_(model) {}

  // The surface that a node shows: its mesh, morphed by its weights. Each is read once.
  absl::StatusOr<uint32_t> SurfaceOf(const tinygltf::Node& node);

 private:
  using Weights = std::vector<double>;
  struct Range {
    uint32_t first = 0, count = 0;
  };

  absl::Status AddPrimitive(const tinygltf::Primitive& primitive, const Weights& weights,
                            Surface& surface);
  absl::StatusOr<Range> AddPoints(const tinygltf::Primitive& primitive, const Weights& weights,
                                  Surface& surface);
  absl::StatusOr<std::vector<uint32_t>> ReadCorners(const tinygltf::Primitive& primitive,
                                                    Range points);

  const tinygltf::Model& file_;
  GltfAccessors& accessors_;
  Model& model_;
  std::map<std::pair<int, Weights>, uint32_t> surfaces_;
  std::map<int, Range> unmorphed_;  // by accessor, as the primitives of a mesh often share one
  size_t vertices_ = 0, triangles_ = 0;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_GLTF_MESHES_H_
