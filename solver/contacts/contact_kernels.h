#ifndef TAUT_SOLVER_CONTACTS_CONTACT_KERNELS_H_
#define TAUT_SOLVER_CONTACTS_CONTACT_KERNELS_H_

#include <array>

#include "solver/rows/kernels.h"

namespace taut {

// For a prepared bundle of contacts.
struct ContactLaneKernels {
  using Impulses = std::array<Manifold::PerPoint, kMaxLanes>;
  void (*read_impulses)(const Bundle&, Impulses&);
  // Sets the masses afresh, allowing for linear locks.
  void (*update_locked_masses)(const SolveContext&, const Bundle&);
};

ConstraintKernels GetContactKernels(SimdLevel level, bool a_is_dynamic);
ContactLaneKernels GetContactLaneKernels(SimdLevel level, bool a_is_dynamic);

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_CONTACT_KERNELS_H_
