#ifndef TAUT_SERVER_SAVE_EXPORT_H_
#define TAUT_SERVER_SAVE_EXPORT_H_

#include "server/simulation/save_contents.h"
#include "taut/v1/scene.pb.h"

namespace taut::save {

// A scene that has the moment's objects and settings, where they are. A shape heavier than
// simulation::kMaxInlineWeight is given as its upload, and added to `uploads`.
v1::Scene Export(const simulation::Moment& moment, simulation::Uploads& uploads);

}  // namespace taut::save

#endif  // TAUT_SERVER_SAVE_EXPORT_H_
