// Draco and meshopt, through their own libraries.
#ifndef TAUT_CLIENT_IMPORT_GLTF_COMPRESSION_H_
#define TAUT_CLIENT_IMPORT_GLTF_COMPRESSION_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/import/gltf_json.h"

namespace taut::importer {

struct DracoMesh {
  std::vector<double> coordinates;  // finite
  std::vector<uint32_t> corners;    // in range
};

// `attribute` is the id that the positions have within the data.
absl::StatusOr<DracoMesh> DecodeDraco(absl::string_view bytes, int attribute, bool normalized);

// `packed` is the extension's object in a buffer view. The caller has bounded its size.
absl::StatusOr<std::string> DecodeMeshopt(const GltfJson& packed, absl::string_view bytes);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_GLTF_COMPRESSION_H_
