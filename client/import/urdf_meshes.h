#ifndef TAUT_CLIENT_IMPORT_URDF_MESHES_H_
#define TAUT_CLIENT_IMPORT_URDF_MESHES_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/import/model.h"

namespace taut::importer {

// Finds the meshes that a robot names, and adds each to the model once, as one surface. It opens
// nothing outside the robot's own package, those beside it, and the package path.
class UrdfMeshes {
 public:
  UrdfMeshes(const std::string& path, const std::vector<std::string>& package_path, Model& model);

  absl::StatusOr<uint32_t> SurfaceOf(const std::string& uri);

 private:
  absl::StatusOr<std::filesystem::path> Locate(const std::string& uri) const;
  absl::Status Load(const std::filesystem::path& file);

  std::filesystem::path directory_, package_;  // the robot's
  std::vector<std::filesystem::path> package_path_;
  Model& model_;
  std::map<std::filesystem::path, uint32_t> surfaces_;
  size_t bytes_ = 0, triangles_ = 0;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_URDF_MESHES_H_
