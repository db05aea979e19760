// Reads a joint back from its bodies' poses, with the measures that its atoms use in lanes.
#ifndef TAUT_SOLVER_JOINTS_JOINT_STATE_H_
#define TAUT_SOLVER_JOINTS_JOINT_STATE_H_

#include <cstdint>

#include "solver/state/state.h"

namespace taut {

// From A's anchor to B's, along world axes.
Vec3 GapOf(const State& state, const Joint& joint);

// The errors are those of the atoms in `counted`.
ConstraintState MeasureJoint(const State& state, uint32_t slot, Signature counted = ~Signature{0});

// The linear error of the rows that are meant to have none. Quicker than MeasureJoint.
float RigidGapOf(const State& state, uint32_t slot);

}  // namespace taut

#endif  // TAUT_SOLVER_JOINTS_JOINT_STATE_H_
