#ifndef TAUT_CLIENT_IMPORT_GLTF_MESHES_H_
#define TAUT_CLIENT_IMPORT_GLTF_MESHES_H_

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/import/gltf_accessors.h"
#include "client/import/model.h"

namespace taut::importer {

// Adds glTF meshes to a model as surfaces.
class GltfMeshes {
 public:
  GltfMeshes(const GltfJson& file, GltfBuffers& buffers, GltfAccessors& accessors, Model& model)
      : file_(file), buffers_(buffers), accessors_(accessors), model_(model) {}

  // The surface that a node or a shape shows: its mesh, morphed by its weights. Each is read once.
  absl::StatusOr<uint32_t> SurfaceOf(const GltfJson& user);

  // Against the file's limits.
  absl::Status Count(size_t vertices, size_t triangles);

 private:
  using Weights = std::vector<double>;
  struct Range {
    uint32_t first = 0, count = 0;
  };

  absl::Status AddPrimitive(const GltfJson& primitive, const Weights& weights, Surface& surface);
  absl::Status AddDracoPrimitive(const GltfJson& primitive, const Weights& weights,
                                 Surface& surface);
  absl::Status AddTriangles(const GltfJson& primitive, int mode,
                            const std::vector<uint32_t>& corners, Surface& surface);
  absl::StatusOr<Range> AddPoints(const GltfJson& primitive, const Weights& weights,
                                  std::vector<double> numbers, Surface& surface);
  absl::StatusOr<std::vector<uint32_t>> ReadCorners(const GltfJson& primitive, Range points);

  const GltfJson& file_;
  GltfBuffers& buffers_;
  GltfAccessors& accessors_;
  Model& model_;
  std::map<std::pair<int, Weights>, uint32_t> surfaces_;
  std::map<int, Range> unmorphed_;  // by accessor, as the primitives of a mesh often share one
  size_t vertices_ = 0, triangles_ = 0;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_GLTF_MESHES_H_
