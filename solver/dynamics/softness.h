#ifndef TAUT_SOLVER_DYNAMICS_SOFTNESS_H_
#define TAUT_SOLVER_DYNAMICS_SOFTNESS_H_

#include "solver/dynamics/kernels.h"

namespace taut {

inline constexpr float kDynTau = 0.1F, kDynLeak = 0.06F, kFixTau = 0.1F, kFixLeak = 1e-4F;

// Under a steady load a row gives way by (1 - damping) / tau times what its effective mass would
// move in one sub-step, however long it iterates. So that a multiplier buys accuracy, that give
// shrinks with its square.
inline Softness SoftnessOf(const WorldSettings& settings, float inverse_h, Priority priority,
                           int multiplier) {
  const auto soften = [&](float tau, float leak, float max_bias) {
    return Softness{1 - leak / static_cast<float>(multiplier * multiplier), tau * inverse_h,
                    max_bias};
  };
  if (priority == Priority::kJoint) return soften(settings.tau, 1 - settings.damping, kInfinity);
  if (priority == Priority::kDynamicContact)
    return soften(kDynTau, kDynLeak, settings.max_push_speed);
  // All but rigid, so that no joint can pull a body through the ground.
  return soften(kFixTau, kFixLeak, settings.max_push_speed);
}

}  // namespace taut

#endif  // TAUT_SOLVER_DYNAMICS_SOFTNESS_H_
