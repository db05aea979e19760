// An island takes more sub-steps than the world's where its own state calls for them.
#ifndef TAUT_SOLVER_ISLANDS_SUBSTEPS_H_
#define TAUT_SOLVER_ISLANDS_SUBSTEPS_H_

#include <cstdint>
#include <vector>

#include "solver/islands/islands.h"
#include "solver/state/state.h"

namespace taut {

inline constexpr int kMaxSubstepFactor = 16;

// Of the few factors in use, the nearest on that side, if there is one.
int SubstepFactorAbove(float wanted);
int SubstepFactorBelow(float most);
// That `max_substeps` allows.
int GreatestSubstepFactor(const State& state);

// A body's factor for the next tick, from the strain of its contacts; see contacts/sinking.h.
uint8_t NextSubstepFactor(int factor, float strain, uint8_t& hold);

// What a dynamic body asks for in this tick, by its strain and its spin.
uint8_t SubstepFactorOf(const State& state, uint32_t slot);

// Sets the factor on the world's sub-steps, by island.
void ChooseSubstepFactors(const State& state, const Islands& islands,
                          std::vector<uint8_t>& factors);

}  // namespace taut

#endif  // TAUT_SOLVER_ISLANDS_SUBSTEPS_H_
