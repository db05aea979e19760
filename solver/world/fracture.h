// A compound sheds its children. Each piece has the same shape, with one child listed.
#ifndef TAUT_SOLVER_WORLD_FRACTURE_H_
#define TAUT_SOLVER_WORLD_FRACTURE_H_

#include "taut/world.h"

namespace taut {

// Once a tick has its contacts, and before it solves them, so that the hit acts on the pieces.
// Returns whether it shed any.
bool ShedStruckChildren(World& world);

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_FRACTURE_H_
