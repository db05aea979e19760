#include "solver/state/substep_settings.h"

#include <algorithm>
#include <cmath>

#include "taut/embed/vec.h"

namespace taut {
namespace {

// How many times as far a joint gives way as at the default gains; at least 1.
float RelativeSoftness(const WorldSettings& settings) {
  constexpr WorldSettings kUsual;
  if (settings.tau == 0) return kInfinity;
  return Max((1 - settings.damping) * kUsual.tau / ((1 - kUsual.damping) * settings.tau), 1);
}

}  // namespace

int SubstepsPerTick(const WorldSettings& settings) {
  if (settings.expected_tick_rate == 0) return settings.substeps;
  const double ideal = settings.substeps * settings.expected_tick_rate / settings.tick_rate;
  return std::clamp(static_cast<int>(std::lround(ideal)), settings.min_substeps,
                    settings.max_substeps);
}

SubstepSettings SubstepSettingsOf(const WorldSettings& settings) {
  const int substeps = SubstepsPerTick(settings);
  const double expected_rate = settings.expected_tick_rate * settings.substeps;
  const float stretch =
      expected_rate == 0 ? 1 : static_cast<float>(expected_rate / (settings.tick_rate * substeps));
  const Gains expected = {settings.tau, settings.damping};
  const Gains real = Carry(expected, stretch);
  const float tolerance = settings.tolerance > 0 ? settings.tolerance : kInfinity;
  return {static_cast<float>(1 / settings.tick_rate),
          substeps,
          settings.iterations,
          real.tau,
          real.damping,
          expected,
          stretch,
          tolerance,
          tolerance * RelativeSoftness(settings)};
}

// Whatever its gains, iterating meets a new load as a spring of 2 m / h^2 would. The gains then
// take the row to its steady gap, at the rate (1 - damping) / h. Scaling both keeps that gap, and
// slows this.
SubstepSettings Eased(SubstepSettings settings, float stiffness, float h) {
  constexpr float kCreepSeconds = 0.05F;
  if (stiffness == 1) return settings;
  const float leak = 1 - settings.damping;
  const float pace = Min(Max(h / (kCreepSeconds * leak), stiffness * stiffness), 1);
  settings.damping = 1 - pace * leak;
  settings.tau *= pace * stiffness;
  return settings;
}

// For a spring (w, z), the numbers 1 - damping, damping - tau and tau are in the proportion
// 1 : 2 z h w : (h w)^2.
Gains Carry(const Gains& gains, float stretch) {
  constexpr float kMaxStiffness = 10.0F / 3;  // (h w)^2; long chains sway ever wider from about 4
  const float leak = 1 - gains.damping;
  if (gains.tau * stretch * stretch > kMaxStiffness * leak) {
    // What was asked for at the expected sub-step stands, even if it is stiffer than that.
    stretch = Min(stretch, Max(std::sqrt(kMaxStiffness * leak / gains.tau), 1));
  }
  if (stretch == 1) return gains;
  const float spring = stretch * stretch * gains.tau;
  const float both = spring + stretch * (gains.damping - gains.tau);
  return {spring / (leak + both), both / (leak + both)};
}

}  // namespace taut
