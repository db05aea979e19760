#include "server/simulation/simulation.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "server/simulation/commands.h"
#include "server/simulation/errors.h"
#include "server/simulation/known_fields.h"

namespace taut::simulation {

absl::StatusOr<Simulation> Simulation::Create(const v1::Scene& scene, uint64_t epoch,
                                              std::optional<SimdLevel> simd) {
  TAUT_TRY(CheckKnownFields(scene));
  absl::StatusOr<World> world = BuildWorld(scene, simd);
  TAUT_TRY(world.status());
  Changes creation;  // the scene is the starting state, not a change to it
  world->Flush(creation);
  return Simulation(*std::move(world), epoch);
}

v1::BatchResult Simulation::Apply(const v1::Batch& batch, int index) {
  absl::StatusOr<v1::BatchResult> applied = ApplyOnce(batch);
  if (applied.ok()) return *std::move(applied);

  const absl::Status status = Within("batches", index, applied.status());
  v1::BatchResult result;
  result.set_revision(revision_);
  result.mutable_error()->set_code(status.raw_code());
  result.mutable_error()->set_message(static_cast<std::string>(status.message()));
  result.mutable_error()->set_field(static_cast<std::string>(FieldOf(status)));
  return result;
}

absl::StatusOr<v1::BatchResult> Simulation::ApplyOnce(const v1::Batch& batch) {
  TAUT_TRY(CheckKnownFields(batch));
  const std::string& id = batch.request_id();
  if (id.empty()) return Run(batch);
  if (id.size() > RequestLog::kMaxIdBytes) {
    return Refuse("request_id",
                  absl::StrCat("must be at most ", RequestLog::kMaxIdBytes, " bytes"));
  }

  const size_t fingerprint = RequestLog::Fingerprint(batch);
  if (const RequestLog::Entry* earlier = requests_.Find(id)) {
    if (earlier->fingerprint != fingerprint) {
      return Refuse("request_id", absl::StrCat(Quote(id), " was used for a different batch"),
                    absl::StatusCode::kAlreadyExists);
    }
    v1::BatchResult result = earlier->result;
    result.set_repeated_request(true);
    return result;
  }
  absl::StatusOr<v1::BatchResult> result = Run(batch);
  // A failed batch changed nothing, so its retry may run.
  if (result.ok()) requests_.Add(id, {fingerprint, *result});
  return result;
}

absl::StatusOr<v1::BatchResult> Simulation::Run(const v1::Batch& batch) {
  if (batch.has_expected_revision() && batch.expected_revision() != revision_) {
    return Refuse(
        "expected_revision",
        absl::StrCat("is ", batch.expected_revision(), ", but the world is at ", revision_),
        absl::StatusCode::kAborted);
  }
  v1::BatchResult result;
  GroupEdits edits;
  TAUT_TRY(world_.Transact([&] {
    for (int i = 0; i < batch.commands_size(); ++i) {
      TAUT_TRY(Within("commands", i,
                      edits.Run(batch.commands(i), world_, *result.mutable_created_ids())));
    }
    return absl::OkStatus();
  }));
  group_edits_.Add(std::move(edits));
  if (!batch.commands().empty()) ++revision_;
  result.set_revision(revision_);
  return result;
}

absl::Status Simulation::SetSettings(const v1::WorldSettings& settings) {
  TAUT_TRY(CheckKnownFields(settings));
  TAUT_TRY(simulation::SetSettings(settings, world_));
  ++revision_;
  return absl::OkStatus();
}

void Simulation::Step(Changes& changes) {
  world_.Step(&changes);
  removed_groups_ = group_edits_.Report(world_, changes);
  ++revision_;
}

void Simulation::Flush(Changes& changes) {
  world_.Flush(changes);
  removed_groups_ = group_edits_.Report(world_, changes);
}

v1::Version Simulation::version() const {
  v1::Version version;
  version.set_tick(world_.tick());
  version.set_revision(revision_);
  version.set_epoch(epoch_);
  version.set_hash(world_.hash());
  return version;
}

}  // namespace taut::simulation
