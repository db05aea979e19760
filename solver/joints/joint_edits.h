// What edits of bodies do to their joints, and edits of joints to their bodies.
#ifndef TAUT_SOLVER_JOINTS_JOINT_EDITS_H_
#define TAUT_SOLVER_JOINTS_JOINT_EDITS_H_

#include <cstdint>

#include "solver/state/state.h"

namespace taut {

// After a joint or an ignored pair between two bodies has come, changed or gone.
void RelationChanged(State& state, uint32_t a, uint32_t b);

void FreeAtoms(State& state, uint32_t first);
void RehashJointDefinition(State& state, uint32_t slot);

// Zeroes the forces of a joint that is no longer solved.
void Unload(State& state, uint32_t slot);

// Sets how fast a joint that is mending closes in the next tick, or ends its mending.
void PaceMending(State& state, uint32_t slot);

// Disables the joints that the tick overloaded, and follows those that are mending.
void BreakJoints(State& state);

// These raise an event for each joint, in the order of their ids.
void RemoveJoint(State& state, uint32_t slot);
void RemoveJointsOf(State& state, uint32_t body, bool keep_if_other_is_dynamic);

void ShiftJointAnchors(State& state, uint32_t body, const Vec3& local_shift);

}  // namespace taut

#endif  // TAUT_SOLVER_JOINTS_JOINT_EDITS_H_
