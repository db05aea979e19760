#ifndef TAUT_CLIENT_IMPORT_GLTF_COLLIDERS_H_
#define TAUT_CLIENT_IMPORT_GLTF_COLLIDERS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/import/gltf_json.h"
#include "client/import/gltf_meshes.h"
#include "client/import/model.h"

namespace taut::importer {

enum class Dialect { kKhr, kOmi, kOmiCollider };

// Reads the shape, the material and the filter of a collider or a trigger.
class GltfColliders {
 public:
  GltfColliders(const GltfJson& file, GltfMeshes& meshes, Model& model)
      : file_(file), meshes_(meshes), model_(model) {}

  // Without its transform. Empty if it has no geometry, or one that is noted as left out.
  absl::StatusOr<std::optional<Collider>> Read(const GltfJson& use, Dialect dialect);

 private:
  absl::StatusOr<std::optional<Collider>> ReadGeometry(const GltfJson& use, Dialect dialect);
  absl::StatusOr<std::optional<Collider>> ReadShape(const GltfJson& shape, Dialect dialect);
  Collider ReadPlane(const GltfJson& plane);
  absl::StatusOr<uint32_t> SurfaceBelow(int node);
  absl::Status ReadMaterial(const GltfJson& material, Collider& collider);
  absl::StatusOr<uint64_t> LayersOf(const GltfJson& systems);
  absl::Status ReadFilter(const GltfJson& filter, Dialect dialect, Collider& collider);

  const GltfJson& file_;
  GltfMeshes& meshes_;
  Model& model_;
  std::map<int, uint32_t> surfaces_;  // by node
  std::map<std::string, size_t> layers_;
  std::map<std::string, v1::CombineRule> first_rules_;  // for friction, and for restitution
  size_t visits_ = 0;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_GLTF_COLLIDERS_H_
