#ifndef TAUT_CLIENT_IMPORT_GLTF_PHYSICS_H_
#define TAUT_CLIENT_IMPORT_GLTF_PHYSICS_H_

#include <vector>

#include "absl/status/status.h"
#include "client/import/gltf_json.h"
#include "client/import/gltf_meshes.h"
#include "client/import/gltf_nodes.h"
#include "client/import/model.h"

namespace taut::importer {

// Adds the bodies and joints of KHR_physics_rigid_bodies and the OMI_physics extensions, if `nodes`
// have any. `scale` is metres for each of the file's units.
absl::Status ReadGltfPhysics(const GltfJson& file, const std::vector<PlacedNode>& nodes,
                             double scale, GltfMeshes& meshes, Model& model);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_GLTF_PHYSICS_H_
