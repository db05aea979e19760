// Sets what the blocks of a rig ask of its velocities. The blocks' rates must be current.
#ifndef TAUT_SOLVER_DIRECT_TARGETS_H_
#define TAUT_SOLVER_DIRECT_TARGETS_H_

#include "solver/direct/rig.h"

namespace taut {

Triple DriveTarget(const Rig& rig, size_t block);

// From the impulses that the last tick left.
void GuessActiveSet(Rig& rig);
// For the sub-step's move.
void SetTargetsBeforeMove(Rig& rig);
// Bends the rigid rows' targets by what their Jacobians miss over a sub-step at the system's
// velocities, times `trust`. Returns the largest change.
double BendTargetsAlongCurves(Rig& rig, double trust);
// A spring goes on with the error that it had before the move, as in atoms-inl.h.
void SetTargetsAfterMove(Rig& rig);

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_TARGETS_H_
