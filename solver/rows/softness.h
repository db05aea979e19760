#ifndef TAUT_SOLVER_ROWS_SOFTNESS_H_
#define TAUT_SOLVER_ROWS_SOFTNESS_H_

#include "solver/rows/kernels.h"

namespace taut {

// Under a steady load a row is a spring of stiffness tau / (1 - damping) times m / h^2. One sweep
// cannot make a long structure any stiffer than a small multiple of m / h^2, and asking for more
// feeds its slowest sway. The ratio may be up to about 1.7 for contacts, and 4 for joints.
inline constexpr float kContactTau = 0.2F;
inline constexpr float kContactDamping = 0.875F;

// Between two moving bodies a contact also answers to its trend (see ContactPoint::MoveTo), which
// raises that bound. The first sub-step of a tick has no trend, so only the others count.
inline float DynamicContactTau(int substeps) {
  constexpr float kTrendTau = 0.1F;
  return kContactTau + kTrendTau * (1 - 1 / static_cast<float>(substeps));
}

// So that no joint or weight can press a body into the ground, and no motor through a limit.
inline constexpr float kFirmDepth = 0.003F;  // m or rad
inline constexpr float kFirmShare = 0.1F;    // of a thin body's thickness, if that is less

// At which a limit that has been passed is restored. Faster, an overloaded one feeds its own swing.
inline constexpr float kMaxLimitSpeed = 3;  // m/s or rad/s

// The bound on that ratio grows with the number of sweeps, so a multiplier raises it as much. So do
// the world's iterations for contacts, which have no `damping` that a user could raise.
inline Softness SoftnessOf(const SolveContext& context, LinkKind link_kind, int multiplier) {
  const SubstepSettings& settings = context.settings;
  const bool joint = link_kind == LinkKind::kJoint;
  const float leak = 1 - (joint ? settings.damping : kContactDamping);
  const int sweeps = multiplier * (joint ? 1 : settings.iterations);
  float tau = joint ? settings.tau : kContactTau;
  if (link_kind == LinkKind::kDynamicContact) tau = DynamicContactTau(settings.substeps);
  Softness softness = {.damping = 1 - leak / static_cast<float>(sweeps),
                       .bias_rate = tau * context.inverse_h};
  softness.max_push_speed = joint ? kMaxLimitSpeed : context.state->settings.max_push_speed;
  if (link_kind != LinkKind::kDynamicContact) softness.firm_depth = kFirmDepth;
  return softness;
}

// m by which a contact between dynamic bodies sinks at the world's own sub-step, for each m/s^2 of
// its force times its bodies' inverse masses.
inline float SinkingPerLoad(const StateHeader& world) {
  const SubstepSettings& settings = world.substep_settings;
  const auto h = static_cast<float>(1 / (world.settings.tick_rate * settings.substeps));
  return h * h * (1 - kContactDamping) /
         (static_cast<float>(settings.iterations) * DynamicContactTau(settings.substeps));
}

}  // namespace taut

#endif  // TAUT_SOLVER_ROWS_SOFTNESS_H_
