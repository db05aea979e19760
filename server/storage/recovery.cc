#include "server/storage/recovery.h"

#include <utility>
#include <vector>

#include <algorithm>
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "taut/embed/metering.h"

namespace taut::storage {

using simulation::ShapePtr;
using simulation::Simulation;

namespace {

// What one checkpoint and the entries after it gave.
struct Attempt {
  Recovered world;
  uint64_t good_revision = 0;
  absl::Status damage;  // why the entries end there, if that is early
};

// An I/O error may be transient, and does not mean that the file is damaged.
bool IsTransient(const absl::Status& status) { return absl::IsUnavailable(status); }

absl::Status AsDamage(absl::string_view place, const absl::Status& status) {
  if (status.ok() || IsTransient(status)) return status;
  return absl::DataLossError(absl::StrCat(place, place.empty() ? "" : ": ", status.message()));
}

class Reader {
 public:
  Reader(WorldFile& file, const RecoveryOptions& options) : file_(file), options_(options) {}

  // Runs the entries up to `last`, or as far as they are good.
  absl::StatusOr<Attempt> Run(uint64_t checkpoint, uint64_t last) {
    absl::StatusOr<Recovered> opened = Open(checkpoint);
    TAUT_RETURN_IF_ERROR(AsDamage(absl::StrCat("checkpoint ", checkpoint), opened.status()));
    Attempt attempt{*std::move(opened), checkpoint};
    attempt.damage = file_.ReadEntriesAfter(checkpoint, [&](auto entry, const auto& keys) {
      const uint64_t revision = entry.revision();
      if (revision > last) return absl::OkStatus();
      TAUT_RETURN_IF_ERROR(Poll(options_.interrupt));
      TAUT_RETURN_IF_ERROR(AsDamage(absl::StrCat("entry ", revision),
                                    Replay(std::move(entry), keys, attempt.world)));
      attempt.good_revision = revision;
      return absl::OkStatus();
    });
    if (IsTransient(attempt.damage)) return attempt.damage;
    return attempt;
  }

 private:
  absl::StatusOr<ShapePtr> FindShape(const std::string& key) {
    if (const auto found = shapes_.find(key); found != shapes_.end()) return found->second;
    absl::StatusOr<ShapeDef> def = file_.ReadShape(key);
    TAUT_RETURN_IF_ERROR(def.status());
    return shapes_[key] = options_.make_shape(*std::move(def));
  }

  absl::StatusOr<Recovered> Open(uint64_t checkpoint) {
    const absl::StatusOr<std::string> bytes = file_.ReadCheckpoint(checkpoint);
    TAUT_RETURN_IF_ERROR(bytes.status());
    const auto contents =
        save::Decode(*bytes, {.make_shape = options_.make_shape,
                              .find_shape = [&](const auto& key) { return FindShape(key); }});
    TAUT_RETURN_IF_ERROR(contents.status());
    if (contents->inputs.revision() != checkpoint) {
      return absl::DataLossError("it holds another revision");
    }
    absl::StatusOr<Simulation> opened = Simulation::Open(*contents, options_.epoch, options_.simd,
                                                         {.interrupt = options_.interrupt});
    TAUT_RETURN_IF_ERROR(opened.status());
    Recovered world{.simulation = *std::move(opened), .checkpoint_revision = checkpoint};
    if (contents->simulation_version != kSimulationVersion) {
      world.upgrade.emplace().set_from_simulation_version(contents->simulation_version);
    }
    return world;
  }

  absl::Status Replay(store::v1::Entry stored, const std::vector<std::string>& keys,
                      Recovered& world) {
    simulation::JournalEntry entry{std::move(stored)};
    for (const std::string& key : keys)
      TAUT_RETURN_IF_ERROR((entry.uploads[key] = FindShape(key)).status());
    absl::Status status;
    TAUT_RETURN_IF_ERROR(RunMetered([&](const Progress&) { return Poll(options_.interrupt); },
                                    [&] { status = world.simulation.Replay(entry, report_); }));
    if (!world.upgrade) return status;
    // Another version's hashes are expected to differ.
    v1::Upgrade& upgrade = *world.upgrade;
    upgrade.set_replayed_entries(upgrade.replayed_entries() + 1);
    if (!status.ok() && !absl::IsDataLoss(status)) {
      upgrade.set_failed_entries(upgrade.failed_entries() + 1);
    }
    return absl::OkStatus();
  }

  WorldFile& file_;
  const RecoveryOptions& options_;
  simulation::Uploads shapes_;
  simulation::Report report_;
};

// Sets `damage` to the first that it meets, even if it gets around it.
absl::StatusOr<Recovered> Read(WorldFile file, const std::optional<Ack>& ack,
                               const RecoveryOptions& options, absl::Status& damage) {
  const absl::StatusOr<WorldFile::Head> head = file.ReadHead();
  damage = head.status();
  if (head.ok() && ack && ack->commits > file.commits()) {
    damage = absl::DataLossError(
        absl::StrCat("its -wal file is damaged or missing: it ends at revision ", head->revision,
                     ", but a later write, at revision ", ack->revision, ", was acknowledged"));
  }
  const uint64_t promised = std::max(head.ok() ? head->revision : 0, ack ? ack->revision : 0);
  if (IsTransient(damage) || (!damage.ok() && !options.salvage)) return damage;
  const absl::StatusOr<std::vector<uint64_t>> checkpoints = file.ListCheckpoints();
  TAUT_RETURN_IF_ERROR(checkpoints.status());

  Reader reader(file, options);
  for (const uint64_t checkpoint : *checkpoints) {
    absl::StatusOr<Attempt> attempt = reader.Run(checkpoint, UINT64_MAX);
    if (IsTransient(attempt.status())) return attempt.status();
    damage.Update(attempt.status());
    if (!attempt.ok()) continue;

    const uint64_t reached = attempt->good_revision;
    if (head.ok() && reached != head->revision) {
      attempt->damage.Update(absl::DataLossError(absl::StrCat(
          "its entries end at revision ", reached, ", and should end at ", head->revision)));
    }
    // An older checkpoint would need the same entries.
    if (!options.salvage) TAUT_RETURN_IF_ERROR(attempt->damage);
    damage.Update(attempt->damage);
    if (attempt->world.simulation.version().revision() != reached) {
      attempt = reader.Run(checkpoint, reached);  // without the entry that went wrong
      TAUT_RETURN_IF_ERROR(attempt.status());
    }
    if (damage.ok()) damage = file.CheckIntegrity();
    if (IsTransient(damage)) return damage;

    Recovered& world = attempt->world;
    world.summary = absl::StrCat("recovered revision ", reached, " from the checkpoint at ",
                                 checkpoint, " and ", reached - checkpoint, " entries");
    if (head.ok()) world.metadata = head->metadata;
    if (reached < promised) {
      absl::StrAppend(&world.summary, "; revisions ", reached + 1, " to ", promised, " are LOST");
    }
    return std::move(world);
  }
  return damage.ok() ? absl::DataLossError("it has no checkpoint") : damage;
}

}  // namespace

absl::StatusOr<Recovered> Recover(const DataDirectory& directory, const std::string& world,
                                  const RecoveryOptions& options) {
  absl::StatusOr<WorldFile> file = directory.OpenWorld(world);
  TAUT_RETURN_IF_ERROR(file.status());
  const absl::StatusOr<std::optional<Ack>> ack = directory.ReadAck(world);
  TAUT_RETURN_IF_ERROR(ack.status());
  absl::Status damage;
  absl::StatusOr<Recovered> recovered = Read(*std::move(file), *ack, options, damage);
  TAUT_RETURN_IF_ERROR(Poll(options.interrupt));
  if (!recovered.ok() || (damage.ok() && !recovered->upgrade)) return recovered;

  std::optional<v1::Upgrade>& upgrade = recovered->upgrade;
  std::string& summary = recovered->summary;
  if (!damage.ok()) absl::StrAppend(&summary, "; its file was damaged (", damage.message(), ")");
  if (upgrade) {
    absl::StrAppend(&summary, "; upgraded from simulation version ",
                    upgrade->from_simulation_version(), " to ", kSimulationVersion,
                    ", under which ", upgrade->failed_entries(), " of those entries failed");
  }
  const auto checkpoint = MakeCheckpoint(recovered->simulation.Capture(/*with_history=*/true)());
  TAUT_RETURN_IF_ERROR(checkpoint.status());
  if (!damage.ok() || upgrade->replayed_entries() > 0) {
    const absl::StatusOr<std::string> archive =
        directory.Rewrite(world, *checkpoint, recovered->metadata);
    TAUT_RETURN_IF_ERROR(archive.status());
    if (upgrade) upgrade->set_archive(*archive);
    absl::StrAppend(&summary, "; the old file is kept as ", *archive);
  } else {
    TAUT_RETURN_IF_ERROR(directory.Create(world, *checkpoint, recovered->metadata));
  }
  recovered->checkpoint_revision = checkpoint->revision;
  return recovered;
}

}  // namespace taut::storage
