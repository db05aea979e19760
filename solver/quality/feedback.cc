#include "solver/quality/feedback.h"

#include <algorithm>
#include <span>

#include "solver/joints/joint_state.h"

namespace taut {
namespace {

bool WasSolved(const State& state, uint32_t slot) {
  return state.tick > 0 && state.group_work[slot].tick == state.tick;
}

GroupState FiguresOf(const State& state, uint32_t slot) {
  GroupState figures = WasSolved(state, slot) ? state.group_work[slot].figures : GroupState{};
  figures.id = state.groups[slot].id;
  return figures;
}

// `states` is sorted by id.
void MeasureErrors(const State& state, std::span<GroupState> states) {
  if (states.empty()) return;
  for (uint32_t slot = 0; slot < state.joints.slots(); ++slot) {
    const Joint& joint = state.joints[slot];
    if (joint.group == 0 || !joint.enabled) continue;
    const GroupId id = state.groups[joint.group].id;
    const auto group = std::ranges::lower_bound(states, id, {}, &GroupState::id);
    if (group == states.end() || group->id != id) continue;
    const ConstraintState now = MeasureJoint(state, slot);
    group->linear_error = Max(now.linear_error, group->linear_error);
    group->angular_error = Max(now.angular_error, group->angular_error);
  }
}

void List(const State& state, bool only_solved, std::vector<GroupState>& states) {
  for (uint32_t slot = 1; slot < state.groups.slots(); ++slot) {
    if (state.groups[slot].report && (!only_solved || WasSolved(state, slot))) {
      states.push_back(FiguresOf(state, slot));
    }
  }
  std::ranges::sort(states, {}, &GroupState::id);
  MeasureErrors(state, states);
}

}  // namespace

GroupState MeasureGroup(const State& state, uint32_t slot) {
  GroupState group = FiguresOf(state, slot);
  MeasureErrors(state, {&group, 1});
  return group;
}

void ListReportedGroups(const State& state, std::vector<GroupState>& states) {
  List(state, false, states);
}

void ListSolvedGroups(const State& state, std::vector<GroupState>& states) {
  List(state, true, states);
}

}  // namespace taut
