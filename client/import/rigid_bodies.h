#ifndef TAUT_CLIENT_IMPORT_RIGID_BODIES_H_
#define TAUT_CLIENT_IMPORT_RIGID_BODIES_H_

#include "absl/status/status.h"
#include "client/import/model.h"
#include "taut/importer/importer.h"

namespace taut::importer {

// Adds the model's bodies and joints after what the level has, in metres and with Y up. They keep
// their own axes. What it changes goes in the model's notes.
absl::Status AddRigidBodies(Model& model, const Options& options, Level& level);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_RIGID_BODIES_H_
