#include "server/simulation/commands/world_state.h"

#include <algorithm>

#include "server/simulation/errors.h"

namespace taut::simulation {

absl::Status WorldState::Run(const v1::Batch& batch, RequestScope& request, IdList& created,
                             const Interrupt& verdict) {
  ++edits_;
  GroupEdits edits;
  const CommandContext context{world_, prefabs_, request};
  absl::Status status = world_.Transact([&] {
    for (int i = 0; i < batch.commands_size(); ++i) {
      TAUT_RETURN_IF_ERROR(Poll(request.interrupt));
      TAUT_RETURN_IF_ERROR(Within("commands", i, edits.Run(batch.commands(i), context, created)));
    }
    return Poll(verdict);
  });
  prefabs_.EndTransaction(/*keep=*/status.ok());
  if (status.ok()) group_edits_.Add(std::move(edits));
  return status;
}

void WorldState::Step(Report& report) {
  world_.Step(&report);
  Complete(report);
}

void WorldState::Flush(Report& report) {
  world_.Flush(report);
  Complete(report);
}

void WorldState::Complete(Report& report) {
  report.removed_groups = group_edits_.Report(world_, report);
  ListRemovedConstraints(report);
  report.dropped_batches.clear();
  report.correction.reset();
  report.lost_events = 0;
}

void WorldState::Restore(const SavedState& saved) {
  ++edits_;
  world_.Restore(*saved.world);
  prefabs_ = saved.prefabs;
}

Report WorldState::ChangesSince(const SavedState& saved, Correction correction) {
  Differences differences = world_.Compare(*saved.world);
  Report report;
  for (const BodyId id : differences.bodies) {
    if (const absl::StatusOr<BodyInfo> body = world_.GetBody(id); body.ok()) {
      report.bodies.push_back(body->state);
    } else {
      report.removed_bodies.push_back(id);
    }
  }
  report.characters = world_.CharacterStates();
  std::erase_if(report.characters, [&](const CharacterState& character) {
    return !std::ranges::binary_search(differences.bodies, character.id);
  });
  report.constraints = world_.ReportedConstraintStates();
  report.groups = world_.ReportedGroupStates();
  report.removed_constraints = std::move(differences.removed_constraints);
  report.removed_groups = std::move(differences.removed_groups);
  correction.bodies = std::move(differences.bodies);
  report.correction = std::move(correction);
  return report;
}

}  // namespace taut::simulation
