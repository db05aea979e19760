#include "solver/islands/substeps.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace taut {
namespace {

// Few, so that many islands share each and can be batched.
constexpr std::array kFactors = {1, 2, 3, 4, 6, 8, 12, kMaxSubstepFactor};

// Bodies times the factor. A larger island is a heap, which cannot buckle as a tower does, so it
// needs only as much as keeps its sinking from showing.
constexpr uint32_t kTowerBudget = 1024;
constexpr int kHeapDivisor = 4;

// Radians in a sub-step, for which the rows of a contact are straight lines. What spins fast in
// contact is round, and strays from them far less than a bat does.
constexpr float kMaxSubstepTurn = 0.4F, kMaxKinematicTurn = 0.1F;

int FactorForSpin(const State& state, uint32_t slot, float max_turn) {
  const float h = state.tick_seconds() / static_cast<float>(state.substep_settings.substeps);
  return SubstepFactorAbove(h * Length(state.motions[slot].angular_velocity) / max_turn);
}

void FollowKinematicSpin(const State& state, const Islands& islands,
                         std::vector<uint8_t>& factors) {
  for (const uint32_t slot : islands.kinematic_bodies()) {
    const int factor = FactorForSpin(state, slot, kMaxKinematicTurn);
    if (factor == 1) continue;
    state.pairs.ForEach(slot, [&](uint32_t pair, uint32_t other) {
      if (state.pairs[pair].manifold == kNone) return;
      uint8_t& own = factors[islands.IslandOf(other)];
      own = std::max<int>(own, factor);
    });
  }
}

}  // namespace

int SubstepFactorAbove(float wanted) {
  return *std::lower_bound(kFactors.begin(), kFactors.end() - 1, wanted);
}

int SubstepFactorBelow(float most) {
  return std::upper_bound(kFactors.begin() + 1, kFactors.end(), most)[-1];
}

int GreatestSubstepFactor(const State& state) {
  return std::clamp(state.settings.max_substeps / state.substep_settings.substeps, 1,
                    kMaxSubstepFactor);
}

// One step at a time, so that an impact does not raise it far. It descends only where the lower
// factor leaves room, and the later the longer it was needed: a factor that followed a tower's sway
// would feed it.
uint8_t NextSubstepFactor(int factor, float strain, uint8_t& hold) {
  constexpr int kMaxHold = 60;
  if (factor == 1 && !(strain > 1)) return 1;
  const auto own = std::lower_bound(kFactors.begin(), kFactors.end() - 1, factor);
  if (strain > static_cast<float>(*own * *own)) return *std::min(own + 1, kFactors.end() - 1);
  if (own == kFactors.begin()) return *own;
  if (2 * strain >= static_cast<float>(own[-1] * own[-1])) {
    hold = std::min(hold + 1, kMaxHold);
    return *own;
  }
  if (hold == 0) return own[-1];
  --hold;
  return *own;
}

uint8_t SubstepFactorOf(const State& state, uint32_t slot) {
  const Body& body = state.bodies[slot];
  // Most bodies are ruled out by their forecast, which is already in the cache.
  if (!(state.proxies[slot].next.turn > kMaxSubstepTurn * body.turn_radius))
    return body.substep_factor;
  const int factor = FactorForSpin(state, slot, kMaxSubstepTurn);
  if (factor <= body.substep_factor) return body.substep_factor;
  bool touches = false;
  state.pairs.ForEach(slot, [&](uint32_t pair, uint32_t /*other*/) {
    touches |= state.pairs[pair].manifold != kNone;
  });
  return touches ? factor : body.substep_factor;
}

void ChooseSubstepFactors(const State& state, const Islands& islands,
                          std::vector<uint8_t>& factors) {
  factors.resize(islands.count());
  for (uint32_t island = 0; island < islands.count(); ++island) {
    const int wanted = islands.substep_factor(island);
    const int affordable =
        std::max<int>(kTowerBudget / std::max(islands.size(island), 1U), wanted / kHeapDivisor);
    factors[island] =
        wanted == 1 ? 1 : SubstepFactorAbove(static_cast<float>(std::min(wanted, affordable)));
  }
  FollowKinematicSpin(state, islands, factors);
  const int most = GreatestSubstepFactor(state);
  for (uint8_t& factor : factors) factor = std::min<int>(factor, most);
}

}  // namespace taut
