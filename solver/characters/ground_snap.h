// Decides a character's footing from where the solve has left it.
#ifndef TAUT_SOLVER_CHARACTERS_GROUND_SNAP_H_
#define TAUT_SOLVER_CHARACTERS_GROUND_SNAP_H_

#include "solver/characters/steering.h"
#include "solver/characters/surroundings.h"

namespace taut {

struct Snap {
  Vec3 shift, velocity;
};

// Changes nothing but `character`, and returns what its body should get.
Snap SnapToGround(const State& state, Character& character, const Walker& walker,
                  Surroundings& around);

// The same before its first tick in a place. It sets only the footing.
void FindFirstFooting(const State& state, Character& character, const Walker& walker,
                      Surroundings& around);

}  // namespace taut

#endif  // TAUT_SOLVER_CHARACTERS_GROUND_SNAP_H_
