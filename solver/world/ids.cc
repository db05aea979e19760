#include "solver/world/ids.h"

#include "absl/strings/str_cat.h"

namespace taut {
namespace {

absl::StatusOr<uint32_t> Find(const IdMap& slots, absl::string_view field, absl::string_view kind,
                              uint32_t id) {
  const uint32_t slot = slots.Find(id);
  if (slot == kNone) return UnknownId(field, kind, id);
  return slot;
}

}  // namespace

absl::Status UnknownId(absl::string_view field, absl::string_view kind, uint32_t id) {
  return FieldError(field, absl::StrCat("there is no ", kind, " ", id),
                    absl::StatusCode::kNotFound);
}

absl::Status CheckRoom(absl::string_view field, absl::string_view kind, size_t count,
                       size_t limit) {
  if (count < limit) return absl::OkStatus();
  return FieldError(field, absl::StrCat("a world holds at most ", limit, " ", kind),
                    absl::StatusCode::kResourceExhausted);
}

absl::StatusOr<uint32_t> FindBody(const State& state, absl::string_view field, BodyId id) {
  return Find(state.body_slots, field, "body", id);
}

absl::StatusOr<uint32_t> FindConstraint(const State& state, ConstraintId id) {
  return Find(state.joint_slots, "id", "constraint", id);
}

absl::StatusOr<uint32_t> FindGroup(const State& state, absl::string_view field, GroupId id) {
  return Find(state.group_slots, field, "group", id);
}

absl::StatusOr<uint32_t> FindGroupOrNone(const State& state, GroupId id) {
  return id == 0 ? 0 : FindGroup(state, "group", id);
}

absl::StatusOr<uint32_t> ClaimId(absl::string_view kind, uint32_t requested, bool taken,
                                 uint32_t& next_assigned) {
  if (requested >= kFirstAssignedId) {
    return FieldError("id",
                      absl::StrCat("must be below ", kFirstAssignedId, ", but is ", requested));
  }
  if (taken) {
    return FieldError("id", absl::StrCat(kind, " ", requested, " already exists"),
                      absl::StatusCode::kAlreadyExists);
  }
  if (requested != 0) return requested;
  if (next_assigned == 0) {
    return FieldError("id", "every id that can be assigned has been; choose one",
                      absl::StatusCode::kResourceExhausted);
  }
  return next_assigned++;
}

}  // namespace taut
