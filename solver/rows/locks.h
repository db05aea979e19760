#ifndef TAUT_SOLVER_ROWS_LOCKS_H_
#define TAUT_SOLVER_ROWS_LOCKS_H_

#include "solver/state/body_records.h"

namespace taut {

// The inverse inertia, along world axes, of a body that cannot turn about the locked ones. It is
// the inverse of the inertia's free block, which is not the free block of the inverse. Locking the
// same axes again changes nothing.
Symmetric3 LockAxes(const Symmetric3& inverse_inertia, LockSet locks);

// The spin that an angular impulse adds.
Vec3 SpinFrom(const Vec3& angular_impulse, const Body& body, const Quat& rotation);

}  // namespace taut

#endif  // TAUT_SOLVER_ROWS_LOCKS_H_
