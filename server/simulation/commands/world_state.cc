#include "server/simulation/commands/world_state.h"

#include <algorithm>

#include "server/base/errors.h"
#include "taut/assert.h"
#include "taut/embed/usage.h"

namespace taut::simulation {

absl::Status WorldState::Run(const v1::Batch& batch, RequestScope& request, IdList& created,
                             const Interrupt& final_check) {
  ++edits_;
  const uint64_t hash_before = kAssertions ? hash() : 0;
  const size_t prefab_work = request.prefab_work;
  ReserveObjects(world_, std::ranges::count_if(batch.commands(), &v1::Command::has_create_body),
                 std::ranges::count_if(batch.commands(), &v1::Command::has_create_constraint));
  GroupEdits edits;
  const CommandContext context{world_, prefabs_, request};
  absl::Status status = world_.Transact([&] {
    for (int i = 0; i < batch.commands_size(); ++i) {
      TAUT_RETURN_IF_ERROR(Poll(request.interrupt));
      if (MayTouchEveryBody(batch.commands(i))) AddMeteredWork(world_.counts().bodies);
      TAUT_RETURN_IF_ERROR(Within("commands", i, edits.Run(batch.commands(i), context, created)));
    }
    return Poll(final_check);
  });
  prefabs_.EndTransaction(/*commit=*/status.ok());
  TAUT_ASSERT(status.ok() || hash() == hash_before);
  if (!status.ok()) return status;
  group_edits_.Add(std::move(edits));
  if (undo_log_ && !undo_log_->AddBatch(batch, request.uploads, request.prefab_work - prefab_work))
    undo_log_ = nullptr;
  return status;
}

void WorldState::Step(Report& report) {
  const size_t work = MeteredWork();
  world_.Step(&report);
  tick_work_ = MeteredWork() - work;
  if (undo_log_) undo_log_->AddTick(tick_work_);
  FinishReport(report);
}

void WorldState::Flush(Report& report) {
  world_.Flush(report);
  if (undo_log_) undo_log_->AddFlush();
  FinishReport(report);
}

void WorldState::SkipIds(const NextIds& ids) {
  world_.SkipIds(ids);
  if (undo_log_) undo_log_->AddSkip(ids);
}

absl::Status WorldState::Attempt(Check check, absl::FunctionRef<void()> job) {
  // The old checkpoint goes first, so that its pages are freed as the new one's are made.
  if (undo_log_ && undo_log_->IsFull()) undo_log_ = nullptr;
  if (!undo_log_)
    undo_log_ = std::make_shared<UndoLog>(SavedState{world_.Save(), prefabs_}, StateBytes(world_));
  const std::shared_ptr<UndoLog> log = undo_log_;
  const size_t entries = log->size(), undo_work = log->work();
  const uint64_t hash_before = kAssertions ? hash() : 0;
  GroupEdits group_edits = group_edits_;
  absl::Status status =
      RunMetered([&](const Progress& progress) { return check(progress, undo_work); }, job);
  if (status.ok()) return status;

  // A new world also gives back the memory that the job took.
  world_ = *World::Create({}, world_.simd());
  world_.SetClock(clock_);
  log->Replay(entries, world_, prefabs_);
  undo_log_ = nullptr;
  group_edits_ = std::move(group_edits);
  ++edits_;
  TAUT_ASSERT(hash() == hash_before);
  return status;
}

void WorldState::FinishReport(Report& report) {
  report.removed_groups = group_edits_.Report(world_, report);
  ListRemovedConstraints(report);
  // A tick that sheds children changes what bodies are, as a batch does.
  if (std::ranges::count(report.events, EventKind::kChildShed, &Event::kind) > 0) ++edits_;
  report.dropped_batches.clear();
  report.correction.reset();
  report.confirmed_events.clear();
  report.lost_events = report.lost_confirmed_events = 0;
}

SavedState WorldState::Save() {
  TAUT_ASSERT(group_edits_.empty() && prefabs_.IsConsistent());
  const bool logs = std::exchange(undo_log_, nullptr) != nullptr;
  SavedState saved{world_.Save(), prefabs_};
  if (logs) undo_log_ = std::make_shared<UndoLog>(saved, StateBytes(world_));
  return saved;
}

void WorldState::Restore(const SavedState& saved) {
  TAUT_ASSERT(group_edits_.empty());
  ++edits_;
  undo_log_ = nullptr;
  world_.Restore(*saved.world);
  prefabs_ = saved.prefabs;
}

Differences WorldState::Apply(const PatchPtr& patch) {
  TAUT_ASSERT(group_edits_.empty());
  ++edits_;
  if (undo_log_ && !undo_log_->AddPatch(patch)) undo_log_ = nullptr;
  return patch->Apply(world_, prefabs_);
}

WorldState WorldState::NewAlike() const {
  WorldState state(*World::Create({}, world_.simd()), {});
  state.SetClock(clock_);
  return state;
}

std::shared_ptr<const StoppedBodies> WorldState::StopBodies() {
  TAUT_ASSERT(undo_log_ == nullptr);
  return taut::StopBodies(world_);
}

void WorldState::ResumeBodies(const StoppedBodies& stopped, const Selection& selection) {
  TAUT_ASSERT(undo_log_ == nullptr);
  taut::ResumeBodies(world_, stopped, selection);
}

Report WorldState::ReportOf(Differences differences, Correction correction) const {
  Report report;
  for (const BodyId id : differences.bodies) {
    if (const absl::StatusOr<BodyInfo> body = world_.GetBody(id); body.ok()) {
      report.bodies.push_back(body->state);
    } else {
      report.removed_bodies.push_back(id);
    }
  }
  report.characters = world_.CharacterStates();
  report.vehicles = world_.VehicleStates();
  const auto is_unchanged = [&](const auto& state) {
    return !std::ranges::binary_search(differences.bodies, state.id);
  };
  std::erase_if(report.characters, is_unchanged);
  std::erase_if(report.vehicles, is_unchanged);
  report.constraints = world_.ReportedConstraintStates();
  report.groups = world_.ReportedGroupStates();
  report.removed_constraints = std::move(differences.removed_constraints);
  report.removed_groups = std::move(differences.removed_groups);
  correction.bodies = std::move(differences.bodies);
  report.correction = std::move(correction);
  return report;
}

}  // namespace taut::simulation
