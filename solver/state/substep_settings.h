#ifndef TAUT_SOLVER_STATE_SUBSTEP_SETTINGS_H_
#define TAUT_SOLVER_STATE_SUBSTEP_SETTINGS_H_

#include "taut/step.h"

namespace taut {

// What a row removes in one sub-step, of its position error and of its velocity.
struct Gains {
  float tau = 0, damping = 1;
};

// What a world's settings come to at its tick rate.
struct SubstepSettings {
  float tick_seconds = 0;
  int substeps = 1;
  int iterations = 1;  // of each pass
  float tau = 0, damping = 1;
  Gains expected;     // the same two at the expected sub-step, which is where factors apply
  float stretch = 1;  // the real sub-step over the expected one
  // m; infinite for none. Joints that `tau` and `damping` make softer than usual may open farther.
  float contact_tolerance = 0, joint_tolerance = 0;
};

SubstepSettings SubstepSettingsOf(const WorldSettings& settings);

// With `factor` sub-steps in place of each. Rigid rows get stiffer, and soft ones stay as they are.
inline SubstepSettings Subdivided(SubstepSettings settings, int factor) {
  settings.substeps *= factor;
  settings.stretch /= static_cast<float>(factor);
  return settings;
}

inline SubstepSettings WithLeeway(SubstepSettings settings, float leeway) {
  settings.contact_tolerance *= leeway;
  settings.joint_tolerance *= leeway;
  return settings;
}

// The gains that make the same spring at a sub-step `stretch` times as long. A spring too stiff
// for that sub-step keeps its damping ratio, and gets the highest frequency that is stable.
Gains Carry(const Gains& gains, float stretch);

// With joints that have this share of their stiffness under a steady load, and all of it under a
// sudden one. `h` is the sub-step.
SubstepSettings Eased(SubstepSettings settings, float stiffness, float h);

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_SUBSTEP_SETTINGS_H_
