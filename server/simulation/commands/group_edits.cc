#include "server/simulation/commands/group_edits.h"

#include <algorithm>
#include <utility>

#include "server/base/errors.h"

namespace taut::simulation {

absl::Status GroupEdits::Run(const v1::Command& command, const CommandContext& context,
                             IdList& created) {
  std::vector<GroupId> deleted_groups;
  if (command.has_clear()) deleted_groups = context.world.GroupIds();
  if (command.has_delete_instance())
    deleted_groups = context.prefabs.GroupsOf(command.delete_instance().id());
  TAUT_RETURN_IF_ERROR(RunCommand(command, context, created));
  for (const GroupId id : deleted_groups) {
    if (!context.world.GetGroup(id).ok()) deleted_.insert(id);
  }
  if (command.has_spawn()) {
    for (const GroupId id : context.prefabs.GroupsOf(command.spawn().id_base())) edited_.insert(id);
  }
  if (command.has_create_group()) edited_.insert(*created.rbegin());
  if (command.has_update_group()) edited_.insert(command.update_group().group().id());
  if (command.has_project_group()) edited_.insert(command.project_group().id());
  if (command.has_delete_group()) deleted_.insert(command.delete_group().id());
  return absl::OkStatus();
}

void GroupEdits::Add(GroupEdits later) {
  edited_.merge(later.edited_);
  deleted_.merge(later.deleted_);
}

std::vector<GroupId> GroupEdits::Report(const World& world, Changes& changes) {
  auto [edited, deleted] = std::exchange(*this, {});
  for (const GroupState& solved : changes.groups) edited.erase(solved.id);
  if (!edited.empty()) {
    // One pass over the joints measures them all.
    for (const GroupState& state : world.ReportedGroupStates()) {
      if (edited.contains(state.id)) changes.groups.push_back(state);
    }
    std::ranges::sort(changes.groups, {}, &GroupState::id);
  }
  for (const GroupState& state : changes.groups) deleted.erase(state.id);  // the id is in use again
  return {deleted.begin(), deleted.end()};
}

}  // namespace taut::simulation
