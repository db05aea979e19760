// Steps of Newton's method on positions. Each finds the least displacement, weighed by mass, that
// closes a rig's rigid locks, limits and contacts. Springs, drives and friction take no part.
#ifndef TAUT_SOLVER_DIRECT_CORRECTION_H_
#define TAUT_SOLVER_DIRECT_CORRECTION_H_

#include <span>
#include <vector>

#include "solver/direct/geometric_stiffness.h"
#include "solver/direct/rig.h"

namespace taut {

// The largest errors of the rigid blocks.
struct RigErrors {
  double joints = 0;    // m or rad
  double contacts = 0;  // m
  double aligned = 0;   // rad, of the angular locks
  double squares = 0;   // the sum over the joints
};
RigErrors ErrorsOf(const Rig& rig);

struct CorrectionLimits {
  double max_push = kUnbounded;   // m by which an overlap may part
  double max_shift = kUnbounded;  // m
  // kg m^2 that every body gains for this step (Levenberg 1944). Light bodies would otherwise take
  // turns that are too long for the rows to describe.
  double added_inertia = 0;
  bool mends = true;     // a joint that is being mended closes by a sub-step's share
  bool factored = true;  // false to iterate, for a system that has no plan
};

// Leaves each mover's displacement in its velocity. It overwrites every block's BlockTarget. False
// if it found none.
bool SolveCorrection(Rig& rig, GeometricStiffness& stiffening, const CorrectionLimits& limits);

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_CORRECTION_H_
