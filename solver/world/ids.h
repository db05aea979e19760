// Looking up and handing out ids, with the errors that every kind of object shares.
#ifndef TAUT_SOLVER_WORLD_IDS_H_
#define TAUT_SOLVER_WORLD_IDS_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "solver/state/state.h"
#include "taut/embed/checks.h"
#include "taut/errors.h"

namespace taut {

absl::Status UnknownId(absl::string_view field, absl::string_view kind, uint32_t id);
absl::Status CheckRoom(absl::string_view field, absl::string_view kind, size_t count, size_t limit);

// Each returns a slot.
absl::StatusOr<uint32_t> FindBody(const State& state, absl::string_view field, BodyId id);
absl::StatusOr<uint32_t> FindConstraint(const State& state, ConstraintId id);
absl::StatusOr<uint32_t> FindGroup(const State& state, absl::string_view field, GroupId id);
absl::StatusOr<uint32_t> FindGroupOrNone(const State& state, GroupId id);

// The id for a new object: `requested`, or else the next from the counter. It is the last check of
// a creation, since it is the first change.
absl::StatusOr<uint32_t> ClaimId(absl::string_view kind, uint32_t requested, bool taken,
                                 uint32_t& next_assigned);

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_IDS_H_
