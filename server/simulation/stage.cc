#include "server/simulation/stage.h"

#include <algorithm>

#include "server/simulation/errors.h"

namespace taut::simulation {

absl::Status Stage::Run(const v1::Batch& batch, RequestScope& request, IdList& created,
                        const Interrupt& verdict) {
  ++edits_;
  GroupEdits edits;
  const Target target{world_, prefabs_, request};
  absl::Status status = world_.Transact([&] {
    for (int i = 0; i < batch.commands_size(); ++i) {
      TAUT_TRY(Poll(request.interrupt));
      TAUT_TRY(Within("commands", i, edits.Run(batch.commands(i), target, created)));
    }
    return Poll(verdict);
  });
  prefabs_.Settle(/*keep=*/status.ok());
  if (status.ok()) group_edits_.Add(std::move(edits));
  return status;
}

void Stage::Step(Report& report) {
  world_.Step(&report);
  Complete(report);
}

void Stage::Flush(Report& report) {
  world_.Flush(report);
  Complete(report);
}

void Stage::Complete(Report& report) {
  report.removed_groups = group_edits_.Report(world_, report);
  ListRemovedConstraints(report);
  report.dropped_batches.clear();
  report.correction.reset();
  report.lost_events = 0;
}

void Stage::Restore(const Moment& moment) {
  ++edits_;
  world_.Restore(*moment.world);
  prefabs_ = moment.prefabs;
}

Report Stage::ChangesSince(const Moment& moment, Correction correction) {
  Differences differences = world_.Compare(*moment.world);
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
