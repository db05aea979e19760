#ifndef TAUT_PRESETS_H_
#define TAUT_PRESETS_H_

#include <cstdint>

#include "taut/step.h"

namespace taut {

// From the cheapest to the stiffest. kBalanced is what WorldSettings starts with.
enum class Preset : uint8_t { kFast, kBalanced, kFirm, kRigid };

// `settings`, with the preset's sub-steps, iterations, tau and damping.
WorldSettings WithPreset(Preset preset, WorldSettings settings = {});

}  // namespace taut

#endif  // TAUT_PRESETS_H_
