#include <algorithm>

#include "absl/strings/str_cat.h"
#include "solver/state/object_hash.h"
#include "solver/world/ids.h"
#include "solver/world/parts.h"

namespace taut {
namespace {

absl::Status CheckGroup(const GroupDef& def) {
  if (def.name.size() > limits::kMaxGroupNameBytes) {
    return FieldError("name", absl::StrCat("must have at most ", limits::kMaxGroupNameBytes,
                                           " bytes, but has ", def.name.size()));
  }
  return CheckRange("multiplier", def.multiplier, 1, limits::kMaxMultiplier);
}

void Define(State& state, Group& group, const GroupDef& def) {
  group.multiplier = def.multiplier;
  group.name_length = def.name.size();
  std::ranges::copy(def.name, group.name.begin());
  state.hash_sum += HashGroup(group);
  state.boosted_groups += group.multiplier > 1 ? 1 : 0;
}

void Undefine(State& state, const Group& group) {
  state.hash_sum -= HashGroup(group);
  state.boosted_groups -= group.multiplier > 1 ? 1 : 0;
}

}  // namespace

absl::StatusOr<GroupId> World::CreateGroup(const GroupDef& def) {
  State& state = parts_->state;
  TAUT_RETURN_IF_ERROR(CheckGroup(def));
  TAUT_RETURN_IF_ERROR(CheckRoom("id", "groups", state.group_slots.size(), limits::kMaxGroups));
  TAUT_ASSIGN_OR_RETURN(
      id, ClaimId("group", def.id, state.group_slots.Find(def.id) != kNone, state.next_group_id));
  const uint32_t slot = state.groups.Add({.id = id});
  state.group_slots.Set(id, slot);
  Define(state, state.groups.Edit(slot), def);
  return id;
}

absl::Status World::UpdateGroup(const GroupDef& def) {
  State& state = parts_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindGroup(state, "id", def.id));
  TAUT_RETURN_IF_ERROR(CheckGroup(def));
  Undefine(state, state.groups[slot]);
  Define(state, state.groups.Edit(slot), def);
  return absl::OkStatus();
}

absl::Status World::DeleteGroup(GroupId id) {
  State& state = parts_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindGroup(state, "id", id));
  if (const uint32_t members = state.groups[slot].members; members > 0) {
    return FieldError("id", absl::StrCat("group ", id, " still has ", members, " members"),
                      absl::StatusCode::kFailedPrecondition);
  }
  Undefine(state, state.groups[slot]);
  state.groups.Remove(slot);
  state.group_slots.Erase(id);
  return absl::OkStatus();
}

absl::StatusOr<GroupDef> World::GetGroup(GroupId id) const {
  TAUT_ASSIGN_OR_RETURN(slot, FindGroup(parts_->state, "id", id));
  const Group& group = parts_->state.groups[slot];
  return GroupDef{id, std::string(group.name.data(), group.name_length), group.multiplier};
}

std::vector<GroupId> World::GroupIds() const { return parts_->state.group_slots.SortedIds(); }

}  // namespace taut
