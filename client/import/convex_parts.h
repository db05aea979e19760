#ifndef TAUT_CLIENT_IMPORT_CONVEX_PARTS_H_
#define TAUT_CLIENT_IMPORT_CONVEX_PARTS_H_

#include <map>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/import/decompose.h"
#include "client/import/model.h"
#include "client/import/placing.h"
#include "taut/v1/shape.pb.h"

namespace taut::importer {

// The convex solids of one body.
struct ConvexParts {
  v1::Compound compound;
  double volume = 0;
  uint32_t hulls = 0;  // that stand for something else
  double error = 0;    // of those
};

// Turns colliders into convex solids, and fits each mesh once for each size that it has.
class ConvexPartMaker {
 public:
  explicit ConvexPartMaker(const Model& model) : model_(model) {}

  // `placement` leads from the collider to the body, in metres. Adds nothing if there is no volume.
  absl::Status Add(const Collider& collider, const Transform& placement, ConvexParts& parts);

 private:
  absl::StatusOr<const Decomposition*> HullsOf(const Collider& collider,
                                               const Eigen::Matrix3d& stretch);

  const Model& model_;
  std::map<std::pair<Collider::Kind, ShapeKey>, Decomposition> fitted_;
  size_t decompositions_ = 0, triangles_ = 0;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_CONVEX_PARTS_H_
