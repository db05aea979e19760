#ifndef TAUT_CLIENT_IMPORT_GLTF_JOINTS_H_
#define TAUT_CLIENT_IMPORT_GLTF_JOINTS_H_

#include "absl/status/status.h"
#include "client/import/gltf_colliders.h"
#include "client/import/gltf_json.h"
#include "client/import/model.h"

namespace taut::importer {

// Adds the plainest constraints that have the limits and drives of `settings`. `joint` has all but
// its kind, and `scale` is metres for each of the file's units.
absl::Status AddGltfJoint(const GltfJson& settings, const RigidJoint& joint, Dialect dialect,
                          double scale, Model& model);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_GLTF_JOINTS_H_
