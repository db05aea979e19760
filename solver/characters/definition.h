// Making a body a character, changing one, and making it an ordinary body again.
#ifndef TAUT_SOLVER_CHARACTERS_DEFINITION_H_
#define TAUT_SOLVER_CHARACTERS_DEFINITION_H_

#include <cstdint>

#include "absl/status/status.h"
#include "solver/state/state.h"

namespace taut {

// Of properties that have a `character`.
absl::Status CheckCharacter(const BodyProperties& properties, const Geometry* standing,
                            const Geometry* crouching);

// After the body has taken its properties and its standing shape. A character that is still one
// keeps its input and its footing, and if it can, its crouch.
void InstallCharacter(State& state, uint32_t body, const Geometry* crouching);

// These do nothing to a body that is no character.
void RemoveCharacter(State& state, BodyId id);
void LoseFooting(State& state, BodyId id);

void RehashCharacter(State& state, uint32_t slot);

}  // namespace taut

#endif  // TAUT_SOLVER_CHARACTERS_DEFINITION_H_
