#ifndef TAUT_CLIENT_IMPORT_URDF_PARSE_H_
#define TAUT_CLIENT_IMPORT_URDF_PARSE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/import/notes.h"
#include "urdf_model/model.h"

namespace taut::importer {

// Its links form one tree. They and the joints are in the file's order.
struct Robot {
  std::shared_ptr<urdf::ModelInterface> tree;
  std::vector<const urdf::Link*> links;
  std::vector<const urdf::Joint*> joints;
};

// Through urdfdom. Whatever that library complains of is an error, as it would go on without it.
absl::StatusOr<Robot> ParseUrdf(const std::string& text, Notes& notes);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_URDF_PARSE_H_
