#include <algorithm>

#include "absl/strings/str_cat.h"
#include "solver/joints/joint_state.h"
#include "solver/quality/feedback.h"
#include "solver/state/object_hash.h"
#include "solver/world/body_definition.h"
#include "solver/world/ids.h"
#include "solver/world/tolerance_check.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

absl::Status CheckGroup(const GroupDef& def) {
  if (def.name.size() > limits::kMaxGroupNameBytes) {
    return FieldError("name", absl::StrCat("must have at most ", limits::kMaxGroupNameBytes,
                                           " bytes, but has ", def.name.size()));
  }
  TAUT_RETURN_IF_ERROR(CheckRange("multiplier", def.multiplier, 1, limits::kMaxMultiplier));
  if (def.solver > GroupSolver::kAutomatic) return FieldError("solver", "is not a known solver");
  if (def.projection > Projection::kShock) return FieldError("projection", "is not a known kind");
  return CheckTolerance(def.tolerance);
}

// Returns whether the group is now solved in another way.
bool Define(State& state, Group& group, const GroupDef& def) {
  const GroupQuality quality = {def.multiplier, def.solver,    def.direct_motors,
                                def.projection, def.tolerance, def.work_budget};
  const bool changed = quality != static_cast<const GroupQuality&>(group);
  static_cast<GroupQuality&>(group) = quality;
  group.report = def.report;
  group.name_length = def.name.size();
  std::ranges::copy(def.name, group.name.begin());
  state.hash_sum += HashGroup(group);
  return changed;
}

// Members that sleep with their joints open would not show a better quality.
void WakeStretched(State& state, uint32_t group) {
  constexpr float kNotableGap = 1e-4F;  // m
  for (uint32_t slot = 0; slot < state.joints.slots(); ++slot) {
    const Joint& joint = state.joints[slot];
    if (joint.group != group || !joint.enabled || joint.listed) continue;
    if (RigidGapOf(state, slot) < kNotableGap) continue;
    WakeBody(state, joint.a);
    WakeBody(state, joint.b);
  }
}

}  // namespace

absl::StatusOr<GroupId> World::CreateGroup(const GroupDef& def) {
  State& state = impl_->state;
  TAUT_RETURN_IF_ERROR(CheckGroup(def));
  TAUT_RETURN_IF_ERROR(CheckRoom("id", "groups", state.group_slots.size(), limits::kMaxGroups));
  TAUT_ASSIGN_OR_RETURN(
      id, ClaimId("group", def.id, state.group_slots.Find(def.id) != kNone, state.next_group_id));
  const uint32_t slot = state.groups.Add({.id = id});
  state.group_slots.Set(id, slot);
  state.group_work.Resize(state.groups.slots());
  state.group_work.Edit(slot) = {};
  Define(state, state.groups.Edit(slot), def);
  return id;
}

absl::Status World::UpdateGroup(const GroupDef& def) {
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindGroup(state, "id", def.id));
  TAUT_RETURN_IF_ERROR(CheckGroup(def));
  const StandardFloatEnvironment environment;
  state.hash_sum -= HashGroup(state.groups[slot]);
  if (Define(state, state.groups.Edit(slot), def)) WakeStretched(state, slot);
  return absl::OkStatus();
}

absl::Status World::DeleteGroup(GroupId id) {
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindGroup(state, "id", id));
  if (const uint32_t members = state.groups[slot].members; members > 0) {
    return FieldError("id", absl::StrCat("group ", id, " still has ", members, " members"),
                      absl::StatusCode::kFailedPrecondition);
  }
  state.hash_sum -= HashGroup(state.groups[slot]);
  state.groups.Remove(slot);
  state.group_slots.Erase(id);
  return absl::OkStatus();
}

absl::StatusOr<GroupDef> World::GetGroup(GroupId id) const {
  TAUT_ASSIGN_OR_RETURN(slot, FindGroup(impl_->state, "id", id));
  const Group& group = impl_->state.groups[slot];
  return GroupDef{id,
                  std::string(group.name.data(), group.name_length),
                  group.multiplier,
                  group.solver,
                  group.direct_motors,
                  group.projection,
                  group.tolerance,
                  group.work_budget,
                  group.report};
}

absl::StatusOr<GroupState> World::GetGroupState(GroupId id) const {
  const StandardFloatEnvironment environment;
  TAUT_ASSIGN_OR_RETURN(slot, FindGroup(impl_->state, "id", id));
  return MeasureGroup(impl_->state, slot);
}

std::vector<GroupState> World::ReportedGroupStates() const {
  const StandardFloatEnvironment environment;
  std::vector<GroupState> states;
  ListReportedGroups(impl_->state, states);
  return states;
}

absl::Status World::Project(GroupId id, Projection projection) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindGroup(state, "id", id));
  if (projection != Projection::kPlain && projection != Projection::kShock) {
    return FieldError("projection", "must be plain or shock");
  }
  for (const ProjectedBody& body : impl_->stepper.projector().OnRequest(state, slot, projection)) {
    DisturbSurroundings(state, body.slot);
    BodyMotion& motion = state.motions.Edit(body.slot);
    motion.center = motion.center + body.shift;
    motion.rotation = body.rotation;
    state.displaced.Insert(body.slot);
    ConcludeEdit(state, body.slot);
  }
  return absl::OkStatus();
}

std::vector<GroupId> World::GroupIds() const { return impl_->state.group_slots.SortedIds(); }

}  // namespace taut
