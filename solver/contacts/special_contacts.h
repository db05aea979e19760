// Contacts that are logged for events, or whose bodies have linear locks. So that other contacts
// pay nothing, a bundle that has one is run alone, with the
// extra work done before and after.
#ifndef TAUT_SOLVER_CONTACTS_SPECIAL_CONTACTS_H_
#define TAUT_SOLVER_CONTACTS_SPECIAL_CONTACTS_H_

#include <span>

#include "solver/contacts/contact_kernels.h"
#include "solver/rows/kernels.h"

namespace taut {

// In place of the contact kernels' `run`, where the context has a log or locks.
void RunSpecialContacts(const ConstraintKernels& kernels, const ContactLaneKernels& lane_kernels,
                        LinkKind link_kind, const SolveContext& context, const Pass& pass,
                        const Softness& softness, std::span<Bundle> bundles);

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_SPECIAL_CONTACTS_H_
