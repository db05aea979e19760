#ifndef TAUT_SOLVER_JOINTS_JOINT_KERNELS_H_
#define TAUT_SOLVER_JOINTS_JOINT_KERNELS_H_

#include <span>

#include "solver/rows/kernels.h"

namespace taut {

ConstraintKernels GetJointKernels(SimdLevel level);
// Draws the anchors of prepared joints together by moving their bodies.
using StabilizeKernel = void (*)(const SolveContext&, bool tick_ends, std::span<const Bundle>);
StabilizeKernel GetStabilizeKernel(SimdLevel level);

}  // namespace taut

#endif  // TAUT_SOLVER_JOINTS_JOINT_KERNELS_H_
