#ifndef TAUT_CLIENT_IMPORT_CLEAN_MESH_H_
#define TAUT_CLIENT_IMPORT_CLEAN_MESH_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "client/import/model.h"

namespace taut::importer {

// Within the solver's limits, and with nothing that it would drop.
struct CleanMesh {
  std::vector<Eigen::Vector3f> vertices;
  std::vector<uint32_t> indices;
  std::vector<uint32_t> materials;           // places in Model::materials, or kNoMaterial
  std::vector<uint32_t> triangle_materials;  // places in `materials`
};

struct CleanSurface {
  // Several if there are more materials than a mesh may have, and none if no triangle has area.
  std::vector<CleanMesh> meshes;
  Point origin = Point::Zero();  // what was taken off each point, to keep a float's precision
  uint64_t degenerate_triangles = 0;
};

// Welds the points, and drops the triangles without area. Every point must belong to a triangle.
absl::StatusOr<CleanSurface> Clean(const Surface& surface);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_CLEAN_MESH_H_
