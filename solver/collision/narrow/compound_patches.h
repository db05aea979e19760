// Tidies the patches that the children of a compound have found, each knowing nothing of the rest.
#ifndef TAUT_SOLVER_COLLISION_NARROW_COMPOUND_PATCHES_H_
#define TAUT_SOLVER_COLLISION_NARROW_COMPOUND_PATCHES_H_

#include "solver/collision/narrow/collide.h"

namespace taut {

// Drops those on the seams between flush children, merges those that are alike, and keeps
// the kMaxCompoundPatches that are nearest to touching.
void TidyPatches(const CollideQuery& query, Collision& result);

}  // namespace taut

#endif  // TAUT_SOLVER_COLLISION_NARROW_COMPOUND_PATCHES_H_
