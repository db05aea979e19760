#ifndef TAUT_CLIENT_IMPORT_GLTF_JSON_H_
#define TAUT_CLIENT_IMPORT_GLTF_JSON_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace taut::importer {

inline constexpr char kInstancing[] = "EXT_mesh_gpu_instancing";

struct BufferSource {
  std::string uri;  // empty for a GLB file's chunk
  size_t length = 0;
};

struct CheckedGltf {
  // Only what bears on geometry. Each value has its proper type, and each index is in range.
  std::string json;
  std::vector<BufferSource> buffers;
};

// tinygltf takes a value of the wrong type for a missing one, leaves out a primitive that it cannot
// parse, and opens any path that a buffer or an image names. So it is given only what passes this.
absl::StatusOr<CheckedGltf> CheckGltf(absl::string_view text);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_GLTF_JSON_H_
