#include "server/simulation/simulation.h"

#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/simulation/encode.h"
#include "server/simulation/errors.h"
#include "server/simulation/known_fields.h"
#include "server/simulation/simulation_parts.h"

namespace taut::simulation {
namespace {

bool HasSender(const v1::Batch& batch) { return !batch.source().empty() || batch.sequence() != 0; }

}  // namespace

absl::StatusOr<Simulation> Simulation::Create(const v1::Scene& scene, uint64_t epoch,
                                              std::optional<SimdLevel> simd, Uploads uploads,
                                              uint32_t history_ticks, const Vetting& vetting) {
  TAUT_TRY(CheckHistoryTicks(history_ticks));
  if (vetting.admission) {
    TAUT_TRY(
        CheckObjects(scene.bodies_size(), scene.constraints_size(), vetting.admission->limits()));
  }
  TAUT_TRY(CheckKnownFields(scene));
  Prefabs prefabs;
  RequestScope request{.uploads = std::move(uploads), .interrupt = vetting.interrupt};
  absl::StatusOr<World> world = BuildWorld(scene, simd, prefabs, request);
  TAUT_TRY(world.status());
  prefabs.Settle(/*keep=*/true);
  Changes creation;  // the scene is the starting state, not a change to it
  world->Flush(creation);
  auto parts = std::make_unique<Parts>(Stage(*std::move(world), std::move(prefabs)), epoch);
  parts->timeline.SetHistory(history_ticks);
  Simulation simulation(std::move(parts));
  TAUT_TRY(simulation.Admit(vetting));
  return simulation;
}

absl::Status Simulation::Admit(const Vetting& vetting) {
  if (!vetting.admission) return absl::OkStatus();
  Admission& admission = parts_->timeline.admission().emplace(*vetting.admission);
  TAUT_TRY(CheckHistoryLength(history_ticks(), admission.limits()));
  TAUT_TRY(parts_->timeline.agenda().CheckLimits(admission.limits(), CountObjects(world())));
  return admission.CheckNew(world());
}

void Simulation::Limit(Admission admission) { parts_->timeline.admission() = std::move(admission); }

absl::Status Simulation::CheckTick() {
  parts_->Correct();
  std::optional<Admission>& admission = parts_->timeline.admission();
  return admission ? admission->CheckTick(world()) : absl::OkStatus();
}

Simulation::Simulation(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::Parts::Commit(absl::FunctionRef<void(JournalEntry&)> describe) {
  ++revision;
  if (!keeps_journal) return;
  JournalEntry& added = journal.emplace_back();
  added.entry.set_revision(revision);
  added.entry.set_tick(timeline.stage().tick());
  added.entry.set_hash(timeline.stage().hash());
  describe(added);
}

// So the journal says what a limit decided, and its replay needs no limits.
void Simulation::Parts::CommitWithdrawals(uint64_t tick, uint64_t hash) {
  for (const KeptPtr& empty : timeline.TakeWithdrawals()) {
    sources.Note(empty->source, empty->sequence);
    Commit([&](JournalEntry& added) {
      added.entry.set_tick(tick);
      added.entry.set_hash(hash);
      added.entry.set_batch(empty->encoded);
    });
  }
}

void Simulation::Parts::Correct() {
  if (!timeline.is_correction_due()) return;
  const uint64_t hash = timeline.stage().hash();
  if (!timeline.Correct()) return;
  CommitWithdrawals(timeline.stage().tick(), hash);
  Commit([](JournalEntry& added) { added.entry.set_corrected(true); });
}

v1::BatchResult Simulation::Apply(const v1::Batch& batch, int index, RequestScope& request) {
  absl::StatusOr<v1::BatchResult> applied = parts_->ApplyOnce(batch, request);
  if (applied.ok()) return *std::move(applied);

  v1::BatchResult result;
  result.set_revision(parts_->revision);
  *result.mutable_error() = Encode(Within("batches", index, applied.status()));
  return result;
}

v1::BatchResult Simulation::Apply(const v1::Batch& batch, int index, Uploads uploads) {
  RequestScope request{std::move(uploads)};
  return Apply(batch, index, request);
}

absl::StatusOr<v1::BatchResult> Simulation::Parts::ApplyOnce(const v1::Batch& batch,
                                                             RequestScope& request) {
  TAUT_TRY(CheckForm(batch));
  const std::string& id = batch.request_id();
  if (id.empty()) return Take(batch, request);

  const uint64_t fingerprint = RequestLog::Fingerprint(batch.SerializeAsString());
  if (const RequestLog::Entry* earlier = requests.Find(id)) {
    if (earlier->fingerprint() != fingerprint) {
      return Refuse("request_id", absl::StrCat(Quote(id), " was used for a different batch"),
                    absl::StatusCode::kAlreadyExists);
    }
    v1::BatchResult result = earlier->result();
    result.set_repeated_request(true);
    return result;
  }
  // A failed batch changed nothing, so its retry may run.
  absl::StatusOr<v1::BatchResult> result = Take(batch, request);
  if (!result.ok() || result->repeated_request()) return result;
  RequestLog::Entry entry;
  entry.set_id(id);
  entry.set_fingerprint(fingerprint);
  *entry.mutable_result() = *result;
  if (batch.has_tick()) entry.set_tick(batch.tick());
  requests.Add(std::move(entry));
  return result;
}

absl::StatusOr<v1::BatchResult> Simulation::Parts::Take(const v1::Batch& batch,
                                                        RequestScope& request) {
  if (!batch.has_tick()) Correct();
  v1::BatchResult result;
  result.set_revision(revision);
  KeptPtr kept;
  if (batch.has_tick()) {
    TAUT_TRY(CheckStamped(batch, request.uploads));
    kept = Keep(batch, request.uploads, batch.tick(), std::nullopt);
    result.set_repeated_request(timeline.agenda().Has(*kept));
    if (result.repeated_request()) return result;
  }
  if (batch.has_expected_revision() && batch.expected_revision() != revision) {
    return Refuse(
        "expected_revision",
        absl::StrCat("is ", batch.expected_revision(), ", but the world is at ", revision),
        absl::StatusCode::kAborted);
  }
  if (batch.has_tick()) {
    TAUT_TRY(timeline.Schedule(kept, !batch.commands().empty()));
  } else {
    if (batch.commands().empty() && batch.request_id().empty() && !HasSender(batch)) return result;
    TAUT_TRY(timeline.Run(batch, request, *result.mutable_created_ids()));
    if (keeps_journal || timeline.history() != nullptr) {
      const World& world = timeline.stage().world();
      kept = Keep(batch, request.uploads, world.tick(), world.next_ids());
      timeline.Remember(kept);
    }
  }
  if (HasSender(batch)) sources.Note(batch.source(), batch.sequence());
  Commit([&](JournalEntry& added) {
    added.entry.set_batch(kept->encoded);
    added.uploads = kept->uploads;
  });
  result.set_revision(revision);
  return result;
}

absl::Status Simulation::UpdateSettings(const v1::UpdateSettings& update) {
  v1::Batch batch;
  *batch.add_commands()->mutable_update_settings() = update;
  RequestScope request;
  const absl::Status status = parts_->ApplyOnce(batch, request).status();
  absl::string_view message = status.message();
  if (absl::ConsumePrefix(&message, "commands: ")) {
    return Refuse("settings", message, status.code());
  }
  return {status.code(), absl::StripPrefix(message, "commands[0].update_settings.")};
}

absl::Status Simulation::CheckHistoryTicks(uint32_t ticks) {
  if (ticks <= kMaxHistoryTicks) return absl::OkStatus();
  return Refuse("history_ticks",
                absl::StrCat("must be at most ", kMaxHistoryTicks, ", but is ", ticks));
}

absl::Status Simulation::SetHistory(uint32_t ticks) {
  TAUT_TRY(CheckHistoryTicks(ticks));
  if (ticks == history_ticks()) return absl::OkStatus();
  parts_->Correct();
  parts_->timeline.SetHistory(ticks);
  parts_->Commit([&](JournalEntry& added) { added.entry.set_history_ticks(ticks); });
  return absl::OkStatus();
}

absl::Status Simulation::Rewind(const v1::Rewind& rewind, uint64_t epoch) {
  TAUT_TRY(CheckKnownFields(rewind));
  parts_->Correct();
  const auto discarded = parts_->timeline.Rewind(rewind.tick(), rewind.keep_stamped());
  TAUT_TRY(discarded.status());
  absl::flat_hash_set<absl::string_view> ids;
  for (const KeptPtr& batch : *discarded) ids.insert(batch->request_id);
  // A stamped batch that another replaced is in the log alone.
  parts_->requests.RemoveIf([&](const RequestLog::Entry& entry) {
    return entry.has_tick() ? !rewind.keep_stamped() && entry.tick() >= rewind.tick()
                            : ids.contains(entry.id());
  });
  parts_->epoch = epoch;
  parts_->Commit([&](JournalEntry& added) { *added.entry.mutable_rewind() = rewind; });
  return absl::OkStatus();
}

void Simulation::Step(Report& report) {
  parts_->Correct();
  const uint64_t tick = world().tick(), hash = parts_->timeline.stage().hash();
  parts_->timeline.Step(report);
  parts_->CommitWithdrawals(tick, hash);
  parts_->Commit([](JournalEntry& added) { added.entry.set_ticked(true); });
}

void Simulation::Flush(Report& report) {
  parts_->Correct();
  parts_->timeline.Flush(report);
}

void Simulation::KeepJournal(bool keep) {
  parts_->keeps_journal = keep;
  if (!keep) parts_->journal.clear();
}

std::vector<JournalEntry> Simulation::TakeJournal() { return std::exchange(parts_->journal, {}); }

void Simulation::SetClock(World::Clock seconds_now) {
  parts_->timeline.stage().world().SetClock(seconds_now);
}

v1::Version Simulation::version() const {
  v1::Version version;
  version.set_tick(world().tick());
  version.set_revision(parts_->revision);
  version.set_epoch(parts_->epoch);
  version.set_hash(parts_->timeline.stage().hash());
  return version;
}

const World& Simulation::world() const { return parts_->timeline.stage().world(); }
const Prefabs& Simulation::prefabs() const { return parts_->timeline.stage().prefabs(); }
uint64_t Simulation::oldest_tick() const { return parts_->timeline.oldest_tick(); }
uint64_t Simulation::edits() const { return parts_->timeline.stage().edits(); }
std::vector<v1::Source> Simulation::sources() const { return parts_->sources.InOrderOfName(); }

uint32_t Simulation::history_ticks() const {
  const History* history = parts_->timeline.history();
  return history == nullptr ? 0 : history->length();
}

size_t Simulation::memory_bytes() const {
  const size_t state = StateBytes(world());
  const History* history = parts_->timeline.history();
  if (history == nullptr) return 2 * state;
  return (2 + history->checkpoints().size()) * state + history->bytes();
}

const PoseHistory* Simulation::poses() const {
  const History* history = parts_->timeline.history();
  return history == nullptr ? nullptr : &history->poses();
}

}  // namespace taut::simulation
