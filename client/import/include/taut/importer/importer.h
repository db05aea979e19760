// Turns glTF, GLB, OBJ, STL and URDF files into scenes. See docs/import.md.
#ifndef TAUT_IMPORTER_IMPORTER_H_
#define TAUT_IMPORTER_IMPORTER_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "taut/importer/report.h"
#include "taut/v1/scene.pb.h"

namespace taut::importer {

struct Level {
  v1::Scene scene;
  Report report;
};

// An error in the file begins with `path`, and may quote the file.
absl::StatusOr<Level> Import(const std::string& path, const Options& options = {});

// Writes a scene file whole or not at all, and never over a file that the level came from.
absl::Status SaveScene(const Level& level, const std::string& path);

}  // namespace taut::importer

#endif  // TAUT_IMPORTER_IMPORTER_H_
