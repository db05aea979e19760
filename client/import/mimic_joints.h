#ifndef TAUT_CLIENT_IMPORT_MIMIC_JOINTS_H_
#define TAUT_CLIENT_IMPORT_MIMIC_JOINTS_H_

#include <cstddef>
#include <span>

#include "client/import/model.h"

namespace taut::importer {

// A hinge or a prismatic joint whose position is `factor` times that of its family's leader, plus a
// constant.
struct GearedJoint {
  size_t joint = 0;  // a place in Model::joints
  double factor = 1;
};

// Ties a leader, which comes first, and its followers together with gears and racks. One of those
// can tie only two joints that have a body in common, so the rest go in the model's notes.
void TieMimicJoints(std::span<const GearedJoint> family, double scale, Model& model);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_MIMIC_JOINTS_H_
