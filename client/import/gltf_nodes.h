#ifndef TAUT_CLIENT_IMPORT_GLTF_NODES_H_
#define TAUT_CLIENT_IMPORT_GLTF_NODES_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/import/gltf_json.h"
#include "client/import/model.h"

namespace taut::importer {

inline constexpr int kNoParent = -1;

struct PlacedNode {
  int index = 0;
  int parent = kNoParent;
  Transform transform;  // with those of its ancestors
};

// Each part may be empty. The rotation is normalised.
absl::StatusOr<Transform> Compose(std::span<const double> translation,
                                  std::span<const double> rotation, std::span<const double> scale);

// Those of the default scene, or else of the first. A file without scenes gives all that it has.
// It refuses nodes that are not a forest, so it comes before PlaceNodes.
absl::StatusOr<std::vector<int>> FindRoots(const GltfJson& file);

// The roots and all below them, depth first.
absl::StatusOr<std::vector<PlacedNode>> PlaceNodes(const GltfJson& file,
                                                   const std::vector<int>& roots);

// Its own name, or its mesh's, or its place.
std::string NameOfNode(const GltfJson& file, int index);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_GLTF_NODES_H_
