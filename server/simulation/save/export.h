#ifndef TAUT_SERVER_SIMULATION_SAVE_EXPORT_H_
#define TAUT_SERVER_SIMULATION_SAVE_EXPORT_H_

#include "server/simulation/state_machine/save_contents.h"
#include "taut/v1/scene.pb.h"

namespace taut::save {

// A scene with the saved state's objects and settings, where they are. A shape over
// simulation::kMaxInlineComplexity is given as an upload, and added to `uploads`.
v1::Scene Export(const simulation::SavedState& saved_state, simulation::Uploads& uploads);

}  // namespace taut::save

#endif  // TAUT_SERVER_SIMULATION_SAVE_EXPORT_H_
