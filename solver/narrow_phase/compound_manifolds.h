// Tidies the manifolds that the children of a compound have found, each knowing nothing of the
// rest.
#ifndef TAUT_SOLVER_NARROW_PHASE_COMPOUND_MANIFOLDS_H_
#define TAUT_SOLVER_NARROW_PHASE_COMPOUND_MANIFOLDS_H_

#include "solver/narrow_phase/collide.h"

namespace taut {

// Drops those on the seams between flush children, merges those that are alike, and keeps
// the kMaxCompoundManifolds that are nearest to touching.
void ReduceManifolds(const CollideQuery& query, Collision& result);

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_COMPOUND_MANIFOLDS_H_
