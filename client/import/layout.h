// Arranges a model's objects as bodies and the meshes that they share, in metres and with Y up.
#ifndef TAUT_CLIENT_IMPORT_LAYOUT_H_
#define TAUT_CLIENT_IMPORT_LAYOUT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "Eigen/Geometry"
#include "absl/status/statusor.h"
#include "client/import/clean_mesh.h"
#include "client/import/model.h"
#include "taut/importer/report.h"

namespace taut::importer {

struct Placement {
  std::string name;
  uint32_t mesh = 0;
  Point position = Point::Zero();
  Eigen::Quaterniond rotation = Eigen::Quaterniond::Identity();
};

struct Layout {
  std::vector<CleanMesh> meshes;
  std::vector<Placement> bodies;
  uint64_t degenerate_triangles = 0;
};

// A merged model is called `name`.
absl::StatusOr<Layout> LayOut(const Model& model, const Options& options, const std::string& name);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_LAYOUT_H_
