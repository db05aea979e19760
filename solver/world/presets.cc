#include "taut/presets.h"

namespace taut {
namespace {

// For the same work, sub-steps stiffen more than iterations do, so they rise first.
WorldSettings ValuesOf(Preset preset) {
  switch (preset) {
    case Preset::kFast:
      return {.substeps = 2};
    case Preset::kFirm:
      return {.substeps = 8};
    case Preset::kRigid:
      return {.substeps = 16, .iterations = 2, .damping = 0.96F};
    case Preset::kBalanced:
      break;
  }
  return {};
}

}  // namespace

WorldSettings WithPreset(Preset preset, WorldSettings settings) {
  const WorldSettings values = ValuesOf(preset);
  settings.substeps = values.substeps;
  settings.iterations = values.iterations;
  settings.tau = values.tau;
  settings.damping = values.damping;
  return settings;
}

}  // namespace taut
