#ifndef TAUT_CLIENT_IMPORT_GLTF_BUFFERS_H_
#define TAUT_CLIENT_IMPORT_GLTF_BUFFERS_H_

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/import/gltf_json.h"

namespace taut::importer {

// Loads each buffer when it is first wanted, so one with only images or animations may be missing.
class GltfBuffers {
 public:
  // `chunk` is a GLB file's binary one, and `path` is the glTF or GLB file's.
  GltfBuffers(const GltfJson& file, absl::string_view chunk, const std::string& path);

  // The bytes of a buffer view, decoded if meshopt has packed them.
  absl::StatusOr<absl::string_view> View(int index);

  // Those that the buffers name, whether they were wanted or not.
  std::vector<std::string> Files() const;

 private:
  absl::StatusOr<absl::string_view> Get(int index);
  absl::Status Count(size_t bytes);
  absl::StatusOr<std::filesystem::path> Locate(const std::string& uri) const;
  absl::StatusOr<std::string> Load(const std::string& uri) const;

  const GltfJson& file_;
  absl::string_view chunk_;
  std::filesystem::path directory_;
  std::map<int, std::string> loaded_, unpacked_;  // buffers, and views
  size_t held_bytes_ = 0;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_GLTF_BUFFERS_H_
