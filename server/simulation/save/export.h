#ifndef TAUT_SERVER_SIMULATION_SAVE_EXPORT_H_
#define TAUT_SERVER_SIMULATION_SAVE_EXPORT_H_

#include "server/simulation/state_machine/save_contents.h"
#include "taut/v1/scene.pb.h"

namespace taut::save {

// A scene that has the moment's objects and settings, where they are. A shape heavier than
// simulation::kMaxInlineComplexity is given as its upload, and added to `uploads`.
v1::Scene Export(const simulation::SavedState& saved_state, simulation::Uploads& uploads);

}  // namespace taut::save

#endif  // TAUT_SERVER_SIMULATION_SAVE_EXPORT_H_
