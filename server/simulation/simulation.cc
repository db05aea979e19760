#include "server/simulation/simulation.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "server/simulation/commands.h"
#include "server/simulation/encode.h"
#include "server/simulation/errors.h"
#include "server/simulation/known_fields.h"

namespace taut::simulation {

absl::StatusOr<Simulation> Simulation::Create(const v1::Scene& scene, uint64_t epoch,
                                              std::optional<SimdLevel> simd, Uploads uploads) {
  TAUT_TRY(CheckKnownFields(scene));
  Prefabs prefabs;
  RequestScope request{std::move(uploads)};
  absl::StatusOr<World> world = BuildWorld(scene, simd, prefabs, request);
  TAUT_TRY(world.status());
  prefabs.Settle(/*keep=*/true);
  Changes creation;  // the scene is the starting state, not a change to it
  world->Flush(creation);
  return Simulation(*std::move(world), std::move(prefabs), epoch);
}

v1::BatchResult Simulation::Apply(const v1::Batch& batch, int index, RequestScope& request) {
  absl::StatusOr<v1::BatchResult> applied = ApplyOnce(batch, request);
  if (applied.ok()) return *std::move(applied);

  v1::BatchResult result;
  result.set_revision(revision_);
  *result.mutable_error() = Encode(Within("batches", index, applied.status()));
  return result;
}

v1::BatchResult Simulation::Apply(const v1::Batch& batch, int index, Uploads uploads) {
  RequestScope request{std::move(uploads)};
  return Apply(batch, index, request);
}

absl::StatusOr<v1::BatchResult> Simulation::ApplyOnce(const v1::Batch& batch,
                                                      RequestScope& request) {
  TAUT_TRY(CheckKnownFields(batch));
  const std::string& id = batch.request_id();
  if (id.empty()) return Run(batch, request);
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
  absl::StatusOr<v1::BatchResult> result = Run(batch, request);
  // A failed batch changed nothing, so its retry may run.
  if (result.ok()) requests_.Add(id, {fingerprint, *result});
  return result;
}

absl::StatusOr<v1::BatchResult> Simulation::Run(const v1::Batch& batch, RequestScope& request) {
  if (batch.has_expected_revision() && batch.expected_revision() != revision_) {
    return Refuse(
        "expected_revision",
        absl::StrCat("is ", batch.expected_revision(), ", but the world is at ", revision_),
        absl::StatusCode::kAborted);
  }
  v1::BatchResult result;
  GroupEdits edits;
  const Target target{world_, prefabs_, request};
  const absl::Status status = world_.Transact([&] {
    for (int i = 0; i < batch.commands_size(); ++i) {
      TAUT_TRY(Within("commands", i,
                      edits.Run(batch.commands(i), target, *result.mutable_created_ids())));
    }
    return absl::OkStatus();
  });
  prefabs_.Settle(/*keep=*/status.ok());
  TAUT_TRY(status);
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
  version.set_hash(world_.hash() + prefabs_.hash());
  return version;
}

}  // namespace taut::simulation
