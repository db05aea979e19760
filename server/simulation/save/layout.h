// The sections of a save, in order. docs/saves.md describes them.
#ifndef TAUT_SERVER_SIMULATION_SAVE_LAYOUT_H_
#define TAUT_SERVER_SIMULATION_SAVE_LAYOUT_H_

#include "absl/strings/string_view.h"
#include "server/simulation/save/container.h"

namespace taut::save {

inline constexpr FileKind kSaveFile = {"TAUTSAVE", "save", 1};

// One store.v1.Save.
inline constexpr absl::string_view kObjectsTag = "OBJS";
// The solver's caches: of the present, then of the past if there is one.
inline constexpr absl::string_view kCachesTag = "CACH";
// Any number of v1.Shape.
inline constexpr absl::string_view kShapeTag = "SHAP";

}  // namespace taut::save

#endif  // TAUT_SERVER_SIMULATION_SAVE_LAYOUT_H_
