// Every kernel, for one instruction set.
#ifndef TAUT_SOLVER_STEP_KERNEL_TABLE_H_
#define TAUT_SOLVER_STEP_KERNEL_TABLE_H_

#include <array>

#include "solver/contacts/contact_kernels.h"
#include "solver/joints/joint_kernels.h"

namespace taut {

struct Kernels {
  explicit Kernels(SimdLevel level)
      : bodies(GetBodyKernels(level)),
        constraints{GetJointKernels(level), GetContactKernels(level, true),
                    GetContactKernels(level, false)},
        contact_lanes{GetContactLaneKernels(level, false), GetContactLaneKernels(level, true)},
        stabilize(GetStabilizeKernel(level)) {}

  const ConstraintKernels& operator[](LinkKind link_kind) const {
    return constraints[static_cast<size_t>(link_kind)];
  }

  const ContactLaneKernels& ContactLanes(LinkKind link_kind) const {
    return contact_lanes[link_kind == LinkKind::kDynamicContact ? 1 : 0];
  }

  BodyKernels bodies;
  std::array<ConstraintKernels, kLinkKinds> constraints;
  std::array<ContactLaneKernels, 2> contact_lanes;  // by whether A is dynamic
  StabilizeKernel stabilize;
};

}  // namespace taut

#endif  // TAUT_SOLVER_STEP_KERNEL_TABLE_H_
