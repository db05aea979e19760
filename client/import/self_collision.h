#ifndef TAUT_CLIENT_IMPORT_SELF_COLLISION_H_
#define TAUT_CLIENT_IMPORT_SELF_COLLISION_H_

#include "client/import/model.h"

namespace taut::importer {

// Adds the ignored pairs that let a robot rest as it starts: links that only links without
// colliders lie between, and links whose hulls touch. `scale` is metres for each unit. Each joint
// must lead from a parent to its child.
void IgnoreTouchingLinks(double scale, Model& model);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_SELF_COLLISION_H_
