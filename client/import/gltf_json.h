#ifndef TAUT_CLIENT_IMPORT_GLTF_JSON_H_
#define TAUT_CLIENT_IMPORT_GLTF_JSON_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "nlohmann/json.hpp"

namespace taut::importer {

inline constexpr char kInstancing[] = "EXT_mesh_gpu_instancing";
inline constexpr char kDraco[] = "KHR_draco_mesh_compression";
inline constexpr char kMeshopt[] = "EXT_meshopt_compression";
inline constexpr char kKhrBodies[] = "KHR_physics_rigid_bodies";
inline constexpr char kKhrShapes[] = "KHR_implicit_shapes";
inline constexpr char kKhrOldShapes[] = "KHR_collision_shapes";
inline constexpr char kOmiBody[] = "OMI_physics_body";
inline constexpr char kOmiShape[] = "OMI_physics_shape";
inline constexpr char kOmiJoint[] = "OMI_physics_joint";
inline constexpr char kOmiGravity[] = "OMI_physics_gravity";
inline constexpr char kOmiCollider[] = "OMI_collider";

using GltfJson = nlohmann::json;

// Keeps only what bears on geometry and physics. Each value that it keeps has its proper type and
// length, and each index is in range, so readers need not check those.
absl::StatusOr<GltfJson> ParseGltf(absl::string_view text);

// Null, which is also an empty list, if `object` has no such member or is null itself.
const GltfJson& Member(const GltfJson& object, absl::string_view name);

inline const GltfJson& ExtensionOf(const GltfJson& object, absl::string_view name) {
  return Member(Member(object, "extensions"), name);
}

template <typename Value>
Value ValueIn(const GltfJson& object, absl::string_view name, const Value& fallback) {
  const GltfJson& member = Member(object, name);
  return member.is_null() ? fallback : member.get<Value>();
}

// -1 if there is none.
inline int IndexIn(const GltfJson& object, absl::string_view name) {
  return ValueIn(object, name, -1);
}
inline std::string TextIn(const GltfJson& object, absl::string_view name) {
  return ValueIn<std::string>(object, name, "");
}
inline std::vector<double> NumbersIn(const GltfJson& object, absl::string_view name) {
  return ValueIn<std::vector<double>>(object, name, {});
}

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_GLTF_JSON_H_
