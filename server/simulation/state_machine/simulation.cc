#include "server/simulation/state_machine/simulation.h"

#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/base/errors.h"
#include "server/simulation/codec/encode.h"
#include "server/simulation/codec/known_fields.h"
#include "server/simulation/state_machine/simulation_impl.h"
#include "taut/assert.h"

namespace taut::simulation {
namespace {

bool HasSender(const v1::Batch& batch) { return !batch.source().empty() || batch.sequence() != 0; }

absl::Status CheckExpectedRevision(const v1::Batch& batch, uint64_t revision) {
  if (!batch.has_expected_revision() || batch.expected_revision() == revision)
    return absl::OkStatus();
  return FieldError(
      "expected_revision",
      absl::StrCat("is ", batch.expected_revision(), ", but the world is at ", revision),
      absl::StatusCode::kAborted);
}

}  // namespace

absl::StatusOr<Simulation> Simulation::Create(const v1::Scene& scene, uint64_t epoch,
                                              std::optional<SimdLevel> simd, Uploads uploads,
                                              uint32_t history_ticks,
                                              const AdmissionOptions& options) {
  TAUT_RETURN_IF_ERROR(CheckHistoryTicks(history_ticks));
  if (options.admission) {
    TAUT_RETURN_IF_ERROR(
        CheckObjects(scene.bodies_size(), scene.constraints_size(), options.admission->limits()));
  }
  TAUT_RETURN_IF_ERROR(CheckKnownFields(scene));
  Prefabs prefabs;
  RequestScope request{.uploads = std::move(uploads), .interrupt = options.interrupt};
  absl::StatusOr<World> world = BuildWorld(scene, simd, prefabs, request);
  TAUT_RETURN_IF_ERROR(world.status());
  prefabs.EndTransaction(/*commit=*/true);
  Changes creation;  // the scene is the starting state, not a change to it
  world->Flush(creation);
  auto impl = std::make_unique<Impl>(WorldState(*std::move(world), std::move(prefabs)), epoch);
  impl->timeline.SetHistory(history_ticks);
  impl->UpdateSent(nullptr);
  Simulation simulation(std::move(impl));
  TAUT_RETURN_IF_ERROR(simulation.Admit(options));
  return simulation;
}

absl::Status Simulation::Admit(const AdmissionOptions& options) {
  if (!options.admission) return absl::OkStatus();
  Admission& admission = impl_->timeline.admission().emplace(*options.admission);
  TAUT_RETURN_IF_ERROR(CheckHistoryLength(history_ticks(), admission.limits()));
  TAUT_RETURN_IF_ERROR(
      impl_->timeline.input_buffer().CheckLimits(admission.limits(), CountObjects(world())));
  return admission.CheckNew(world());
}

void Simulation::SetAdmission(Admission admission) {
  impl_->timeline.admission() = std::move(admission);
}

void Simulation::SetEnded(Interrupt ended) {
  if (auto& admission = impl_->timeline.admission()) admission->SetEnded(std::move(ended));
}

const std::optional<Admission>& Simulation::admission() const {
  return impl_->timeline.admission();
}

absl::Status Simulation::CheckTick() {
  impl_->Correct();
  std::optional<Admission>& admission = impl_->timeline.admission();
  return admission ? admission->CheckTick(world()) : absl::OkStatus();
}

Simulation::Simulation(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::Impl::Commit(absl::FunctionRef<void(JournalEntry&)> describe) {
  ++revision;
  if (!keeps_journal) return;
  TAUT_ASSERT(journal.empty() || journal.back().entry.revision() + 1 == revision);
  JournalEntry& added = journal.emplace_back();
  added.entry.set_revision(revision);
  added.entry.set_tick(timeline.state().tick());
  added.entry.set_hash(timeline.state().hash());
  added.refused = std::exchange(refused, {});
  describe(added);
  TAUT_ASSERT(added.entry.kind_case() != store::v1::Entry::KIND_NOT_SET);
}

void Simulation::Impl::NoteRefusal(const v1::Batch& batch, const absl::Status& why) {
  constexpr size_t kMaxRefusals = 64, kMaxBytes = 16 << 10;
  if (!keeps_journal) return;
  if (refused.size() == kMaxRefusals)
    return refused.back().set_left_out(refused.back().left_out() + 1);
  store::v1::RefusedBatch& added = refused.emplace_back();
  if (batch.ByteSizeLong() <= kMaxBytes) added.set_batch(batch.SerializeAsString());
  *added.mutable_error() = Encode(why);
}

// The journal records what a limit decided, so that a replay needs no limits.
void Simulation::Impl::CommitWithdrawals(uint64_t tick, uint64_t hash) {
  for (const BatchPtr& replacement : timeline.TakeWithdrawals()) {
    sources.Record(replacement->source, replacement->sequence);
    Commit([&](JournalEntry& added) {
      added.entry.set_tick(tick);
      added.entry.set_hash(hash);
      added.entry.set_batch(replacement->encoded);
      added.uploads = replacement->uploads;
    });
  }
}

void Simulation::Impl::UpdateSent(const Report* report) {
  const History* history = timeline.history();
  if (history == nullptr) return sent.reset();
  const World& world = timeline.state().world();
  if (!sent) sent.emplace(revision, world.tick());
  if (report != nullptr) sent->Note(history->poses(), world, *report, revision);
  sent->ForgetBefore(history->oldest_tick());
}

void Simulation::Impl::Correct() {
  if (!timeline.is_correction_due()) return;
  const uint64_t hash = timeline.state().hash();
  sent->Detach(timeline.history()->poses());
  timeline.Correct();
  CommitWithdrawals(timeline.state().tick(), hash);
  Commit([](JournalEntry& added) { added.entry.set_corrected(true); });
}

v1::BatchResult Simulation::Apply(const v1::Batch& batch, int index, RequestScope& request) {
  absl::StatusOr<v1::BatchResult> applied = impl_->ApplyOnce(batch, request);
  if (applied.ok()) return *std::move(applied);

  impl_->NoteRefusal(batch, applied.status());
  v1::BatchResult result;
  result.set_revision(impl_->revision);
  *result.mutable_error() = Encode(Within("batches", index, applied.status()));
  return result;
}

v1::BatchResult Simulation::Apply(const v1::Batch& batch, int index, Uploads uploads) {
  RequestScope request{std::move(uploads)};
  return Apply(batch, index, request);
}

absl::StatusOr<v1::BatchResult> Simulation::Impl::ApplyOnce(const v1::Batch& batch,
                                                            RequestScope& request) {
  TAUT_RETURN_IF_ERROR(CheckWellFormed(batch));
  const std::string& id = batch.request_id();
  std::string encoded = !id.empty() || KeepsBytesOf(batch) ? batch.SerializeAsString() : "";
  if (id.empty()) return Accept(batch, std::move(encoded), request);

  const uint64_t fingerprint = RequestLog::Fingerprint(encoded);
  if (const RequestLog::Entry* earlier = requests.Find(id)) {
    if (earlier->fingerprint() != fingerprint) {
      return FieldError("request_id", absl::StrCat(Quote(id), " was used for a different batch"),
                        absl::StatusCode::kAlreadyExists);
    }
    v1::BatchResult result = earlier->result();
    result.set_repeated_request(true);
    return result;
  }
  // A failed batch changed nothing, so its retry may run.
  absl::StatusOr<v1::BatchResult> result = Accept(batch, std::move(encoded), request);
  if (!result.ok() || result->repeated_request()) return result;
  RequestLog::Entry entry;
  entry.set_id(id);
  entry.set_fingerprint(fingerprint);
  *entry.mutable_result() = *result;
  if (batch.has_tick()) entry.set_tick(batch.tick());
  requests.Add(std::move(entry));
  return result;
}

absl::StatusOr<v1::BatchResult> Simulation::Impl::Accept(const v1::Batch& batch,
                                                         std::string encoded,
                                                         RequestScope& request) {
  if (!batch.has_tick()) Correct();
  v1::BatchResult result;
  result.set_revision(revision);

  BatchPtr buffered;
  if (batch.has_tick()) {
    TAUT_RETURN_IF_ERROR(CheckStamped(batch, request.uploads));
    buffered = BufferBatch(batch, std::move(encoded), request.uploads, batch.tick(), std::nullopt);
    result.set_repeated_request(timeline.input_buffer().Has(*buffered));
    if (result.repeated_request()) return result;
    TAUT_RETURN_IF_ERROR(CheckExpectedRevision(batch, revision));
    TAUT_RETURN_IF_ERROR(timeline.Schedule(buffered, !batch.commands().empty()));
  } else {
    TAUT_RETURN_IF_ERROR(CheckExpectedRevision(batch, revision));
    if (batch.commands().empty() && batch.request_id().empty() && !HasSender(batch)) return result;
    TAUT_RETURN_IF_ERROR(timeline.Run(batch, request, *result.mutable_created_ids()));
    if (KeepsBytesOf(batch)) {
      const World& world = timeline.state().world();
      buffered =
          BufferBatch(batch, std::move(encoded), request.uploads, world.tick(), world.next_ids());
      timeline.AddToHistory(buffered);
    }
  }

  if (HasSender(batch)) sources.Record(batch.source(), batch.sequence());
  Commit([&](JournalEntry& added) {
    added.entry.set_batch(buffered->encoded);
    added.uploads = buffered->uploads;
  });
  result.set_revision(revision);
  return result;
}

absl::Status Simulation::UpdateSettings(const v1::UpdateSettings& update) {
  v1::Batch batch;
  *batch.add_commands()->mutable_update_settings() = update;
  RequestScope request;
  const absl::Status status = impl_->ApplyOnce(batch, request).status();
  const std::string field = FieldOf(status);
  return FieldError(
      field == "commands" ? "settings" : absl::StripPrefix(field, "commands[0].update_settings."),
      ReasonOf(status), status.code());
}

absl::Status Simulation::CheckHistoryTicks(uint32_t ticks) {
  if (ticks <= kMaxHistoryTicks) return absl::OkStatus();
  return FieldError("history_ticks",
                    absl::StrCat("must be at most ", kMaxHistoryTicks, ", but is ", ticks));
}

absl::Status Simulation::SetHistory(uint32_t ticks) {
  TAUT_RETURN_IF_ERROR(CheckHistoryTicks(ticks));
  if (ticks == history_ticks()) return absl::OkStatus();
  impl_->Correct();
  impl_->timeline.SetHistory(ticks);
  impl_->Commit([&](JournalEntry& added) { added.entry.set_history_ticks(ticks); });
  impl_->UpdateSent(nullptr);
  return absl::OkStatus();
}

absl::Status Simulation::Rewind(const v1::Rewind& rewind, uint64_t epoch) {
  TAUT_RETURN_IF_ERROR(CheckKnownFields(rewind));
  impl_->Correct();
  const auto discarded = impl_->timeline.Rewind(rewind.tick(), rewind.keep_stamped());
  TAUT_RETURN_IF_ERROR(discarded.status());
  absl::flat_hash_set<absl::string_view> ids;
  for (const BatchPtr& batch : *discarded) ids.insert(batch->request_id);
  // A stamped batch that another replaced is in the log alone.
  impl_->requests.RemoveIf([&](const RequestLog::Entry& entry) {
    return entry.has_tick() ? !rewind.keep_stamped() && entry.tick() >= rewind.tick()
                            : ids.contains(entry.id());
  });
  impl_->epoch = epoch;
  impl_->Commit([&](JournalEntry& added) { *added.entry.mutable_rewind() = rewind; });
  impl_->sent.reset();
  impl_->UpdateSent(nullptr);
  return absl::OkStatus();
}

absl::Status Simulation::Impl::Step(Report& report, WorkGuard* guard) {
  Correct();
  const uint64_t tick = timeline.state().tick(), hash = timeline.state().hash();
  absl::Status status = timeline.Step(report, guard);
  CommitWithdrawals(tick, hash);
  TAUT_RETURN_IF_ERROR(status);
  Commit([](JournalEntry& added) { added.entry.set_ticked(true); });
  UpdateSent(&report);
  return status;
}

void Simulation::Step(Report& report) { impl_->Step(report, nullptr).IgnoreError(); }

absl::Status Simulation::TryStep(Report& report, WorkGuard& guard) {
  return impl_->Step(report, &guard);
}

void Simulation::Flush(Report& report) {
  impl_->Correct();
  impl_->timeline.Flush(report);
  impl_->UpdateSent(&report);
}

void Simulation::KeepJournal(bool keep) {
  impl_->keeps_journal = keep;
  if (keep) return;
  impl_->journal.clear();
  impl_->refused.clear();
}

std::vector<JournalEntry> Simulation::TakeJournal() { return std::exchange(impl_->journal, {}); }

void Simulation::SetClock(World::Clock seconds_now) {
  impl_->timeline.state().SetClock(seconds_now);
}

v1::Version Simulation::version() const {
  v1::Version version;
  version.set_tick(world().tick());
  version.set_revision(impl_->revision);
  version.set_epoch(impl_->epoch);
  version.set_hash(impl_->timeline.state().hash());
  return version;
}

const World& Simulation::world() const { return impl_->timeline.state().world(); }
const Prefabs& Simulation::prefabs() const { return impl_->timeline.state().prefabs(); }
uint64_t Simulation::oldest_tick() const { return impl_->timeline.oldest_tick(); }
uint64_t Simulation::edits() const { return impl_->timeline.state().edits(); }
std::vector<v1::Source> Simulation::sources() const { return impl_->sources.SortedByName(); }

uint32_t Simulation::history_ticks() const {
  const History* history = impl_->timeline.history();
  return history == nullptr ? 0 : history->length();
}

size_t Simulation::memory_bytes() const {
  const size_t state = StateBytes(world());
  const History* history = impl_->timeline.history();
  if (history == nullptr) return 3 * state;
  const size_t states = 2 + history->checkpoint_count() + (impl_->timeline.has_scratch() ? 1 : 0);
  return states * state + history->bytes() + impl_->sent->bytes();
}

const SentPoses* Simulation::sent_poses() const { return impl_->sent ? &*impl_->sent : nullptr; }

Timeline& Simulation::timeline() {
  impl_->Correct();
  return impl_->timeline;
}

const PoseHistory* Simulation::poses() const {
  const History* history = impl_->timeline.history();
  return history == nullptr ? nullptr : &history->poses();
}

}  // namespace taut::simulation
