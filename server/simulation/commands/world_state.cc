#include "server/simulation/commands/world_state.h"

#include <algorithm>

#include "server/base/errors.h"
#include "taut/assert.h"

namespace taut::simulation {

absl::Status WorldState::Run(const v1::Batch& batch, RequestScope& request, IdList& created,
                             const Interrupt& final_check) {
  ++edits_;
  const uint64_t hash_before = kAssertions ? hash() : 0;
  GroupEdits edits;
  const CommandContext context{world_, prefabs_, request};
  absl::Status status = world_.Transact([&] {
    for (int i = 0; i < batch.commands_size(); ++i) {
      TAUT_RETURN_IF_ERROR(Poll(request.interrupt));
      TAUT_RETURN_IF_ERROR(Within("commands", i, edits.Run(batch.commands(i), context, created)));
    }
    return Poll(final_check);
  });
  prefabs_.EndTransaction(/*commit=*/status.ok());
  if (status.ok()) group_edits_.Add(std::move(edits));
  TAUT_ASSERT(status.ok() || hash() == hash_before);
  return status;
}

void WorldState::Step(Report& report) {
  world_.Step(&report);
  FinishReport(report);
}

void WorldState::Flush(Report& report) {
  world_.Flush(report);
  FinishReport(report);
}

void WorldState::FinishReport(Report& report) {
  report.removed_groups = group_edits_.Report(world_, report);
  ListRemovedConstraints(report);
  report.dropped_batches.clear();
  report.correction.reset();
  report.lost_events = 0;
}

SavedState WorldState::Save() {
  TAUT_ASSERT(group_edits_.empty() && prefabs_.IsConsistent());
  return {world_.Save(), prefabs_};
}

void WorldState::Restore(const SavedState& saved) {
  TAUT_ASSERT(group_edits_.empty());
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
