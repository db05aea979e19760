// A simulation to what a save holds, and back from that and from a journal's entries.
#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/simulation/errors.h"
#include "server/simulation/known_fields.h"
#include "server/simulation/simulation_parts.h"

namespace taut::simulation {
namespace {

using Inputs = store::v1::Inputs;

// The first checkpoint is before the oldest tick by at most half of the history.
constexpr uint64_t kMaxTicksToRelive = uint64_t{2} * Simulation::kMaxHistoryTicks;
constexpr size_t kMaxCheckpoints = 64;
// No world gets this far, and so neither count can wrap.
constexpr uint64_t kMaxCount = uint64_t{1} << 62;

void Encode(const KeptBatch& batch, store::v1::KeptBatch& out) {
  out.set_tick(batch.tick);
  out.set_batch(batch.encoded);
  if (!batch.next_ids) return;
  store::v1::NextIds& ids = *out.mutable_next_ids();
  ids.set_shape(batch.next_ids->shape);
  ids.set_body(batch.next_ids->body);
  ids.set_constraint(batch.next_ids->constraint);
  ids.set_group(batch.next_ids->group);
}

absl::StatusOr<v1::Batch> DecodeBatch(const std::string& encoded) {
  v1::Batch batch;
  if (!batch.ParseFromString(encoded)) return Refuse("batch", "is not an encoded batch");
  return batch;
}

absl::StatusOr<KeptPtr> Decode(const store::v1::KeptBatch& kept, const Uploads& uploads) {
  const absl::StatusOr<v1::Batch> batch = DecodeBatch(kept.batch());
  TAUT_TRY(batch.status());
  TAUT_TRY(Within("batch", CheckForm(*batch)));
  if (batch->has_tick() == kept.has_next_ids() ||
      (batch->has_tick() && batch->tick() != kept.tick())) {
    return Refuse("batch.tick", "does not agree with where the batch is kept");
  }
  if (batch->has_tick()) {
    TAUT_TRY(Within("batch", CheckStamped(*batch, uploads)));
    return Keep(*batch, uploads, kept.tick(), std::nullopt);
  }
  const store::v1::NextIds& ids = kept.next_ids();
  for (const uint32_t id : {ids.shape(), ids.body(), ids.constraint(), ids.group()}) {
    if (id != 0 && id < kFirstAssignedId)
      return Refuse("next_ids", "has one that is never assigned");
  }
  return Keep(*batch, uploads, kept.tick(),
              NextIds{ids.shape(), ids.body(), ids.constraint(), ids.group()});
}

// Those that run from `first_tick` on. Unless `with_history`, only those that wait.
absl::StatusOr<std::vector<KeptPtr>> DecodeBatches(const SaveContents& contents,
                                                   uint64_t first_tick, uint64_t now,
                                                   bool with_history) {
  std::vector<KeptPtr> batches;
  uint64_t tick = 0;
  size_t stamped = 0;  // at that tick
  for (int i = 0; i < contents.inputs.batches_size(); ++i) {
    const store::v1::KeptBatch& kept = contents.inputs.batches(i);
    if (!with_history && (kept.has_next_ids() || kept.tick() < now)) continue;
    if (kept.tick() < std::max(tick, first_tick) || (kept.has_next_ids() && kept.tick() > now)) {
      return Within("batches", i, Refuse("tick", "is out of order, or outside the history"));
    }
    if (std::exchange(tick, kept.tick()) != kept.tick()) stamped = 0;
    if (!kept.has_next_ids()) ++stamped;
    TAUT_TRY(CheckCount("batches", stamped, Agenda::kMaxStampedPerTick, "for one tick"));
    absl::StatusOr<KeptPtr> batch = Decode(kept, contents.uploads);
    TAUT_TRY(Within("batches", i, batch.status()));
    batches.push_back(*std::move(batch));
  }
  return batches;
}

absl::Status CheckWindow(const Inputs& inputs, uint64_t first_tick, uint64_t now) {
  const auto& ticks = inputs.checkpoint_ticks();
  TAUT_TRY(CheckCount("checkpoint_ticks", ticks.size(), kMaxCheckpoints, "checkpoints"));
  if (ticks.empty() || ticks[0] != first_tick || *ticks.rbegin() > now ||
      std::ranges::adjacent_find(ticks, std::greater_equal()) != ticks.end()) {
    return Refuse("checkpoint_ticks", "must ascend from the past state's tick to the present's");
  }
  TAUT_TRY(CheckCount("checkpoint_ticks", now - first_tick, kMaxTicksToRelive, "ticks of history"));
  if (inputs.history_ticks() == 0 || inputs.oldest_tick() < first_tick ||
      inputs.oldest_tick() > now) {
    return Refuse("oldest_tick", "is outside the history");
  }
  return absl::OkStatus();
}

absl::Status ReadBooks(const Inputs& inputs, RequestLog& requests, Sources& sources) {
  for (int i = 0; i < inputs.requests_size(); ++i) {
    const store::v1::Request& request = inputs.requests(i);
    TAUT_TRY(Within("requests", i, CheckLabel("id", request.id())));
    if (request.id().empty() || requests.Find(request.id()) != nullptr ||
        request.result().has_error()) {
      return Within("requests", i, Refuse("id", "is empty, repeated, or of a batch that failed"));
    }
    requests.Add(request);
  }
  for (int i = 0; i < inputs.sources_size(); ++i) {
    TAUT_TRY(Within("sources", i, CheckLabel("name", inputs.sources(i).name())));
    sources.Note(inputs.sources(i).name(), inputs.sources(i).sequence());
  }
  return absl::OkStatus();
}

// The timeline's stage is at the save's present.
absl::Status ReadTimeline(const SaveContents& contents, Timeline& timeline,
                          const Simulation::Vetting& vetting) {
  const Inputs& inputs = contents.inputs;
  Stage& stage = timeline.stage();
  const uint64_t now = stage.tick(), hash = stage.hash();
  TAUT_TRY(Simulation::CheckHistoryTicks(inputs.history_ticks()));
  if (inputs.revision() > kMaxCount || now > kMaxCount) {
    return Refuse("revision", "it or the tick is more than a world can reach");
  }
  if (contents.past) {
    stage.Restore(*contents.past);
    TAUT_TRY(CheckWindow(inputs, stage.tick(), now));
  }
  const auto batches = DecodeBatches(contents, stage.tick(), now, contents.past.has_value());
  TAUT_TRY(batches.status());
  for (const KeptPtr& batch : *batches) timeline.agenda().Add(batch);
  if (!contents.past) {
    timeline.SetHistory(inputs.history_ticks());
    return absl::OkStatus();
  }
  const auto& ticks = inputs.checkpoint_ticks();
  const auto inspect = [&](const World& world) {
    return vetting.admission ? Admission(*vetting.admission).CheckTick(world) : absl::OkStatus();
  };
  TAUT_TRY(timeline.Relive({ticks.data(), static_cast<size_t>(ticks.size())},
                           inputs.history_ticks(), inputs.oldest_tick(), now, inspect,
                           vetting.interrupt));
  if (stage.hash() == hash) return absl::OkStatus();
  return Refuse("batches", "the save's history does not lead to its present state",
                absl::StatusCode::kDataLoss);
}

}  // namespace

Image Simulation::Capture(bool with_history) {
  parts_->Correct();
  Timeline& timeline = parts_->timeline;
  SaveContents contents{.present = timeline.Save()};
  Inputs& inputs = contents.inputs;
  inputs.set_revision(parts_->revision);
  inputs.set_history_ticks(history_ticks());
  for (const v1::Source& source : parts_->sources.stalest_first()) *inputs.add_sources() = source;
  if (const History* history = timeline.history(); with_history && history != nullptr) {
    contents.past = history->checkpoints().begin()->second;
    for (const auto& [tick, moment] : history->checkpoints()) inputs.add_checkpoint_ticks(tick);
    inputs.set_oldest_tick(history->oldest_tick());
  }
  std::vector<KeptPtr> batches = timeline.agenda().List(/*waiting_only=*/!contents.past);
  return [contents = std::move(contents), batches = std::move(batches),
          requests = parts_->requests.oldest_first()] {
    SaveContents whole = contents;
    for (const auto& request : requests) *whole.inputs.add_requests() = *request;
    for (const KeptPtr& batch : batches) {
      Encode(*batch, *whole.inputs.add_batches());
      whole.uploads.insert(batch->uploads.begin(), batch->uploads.end());
    }
    return whole;
  };
}

absl::StatusOr<Simulation> Simulation::Open(const SaveContents& contents, uint64_t epoch,
                                            std::optional<SimdLevel> simd, const Vetting& vetting) {
  absl::StatusOr<World> world = World::Create({}, simd);
  TAUT_TRY(world.status());
  Stage stage(*std::move(world), {});
  stage.Restore(contents.present);
  auto parts = std::make_unique<Parts>(std::move(stage), epoch);
  parts->revision = contents.inputs.revision();
  TAUT_TRY(Within("inputs", CheckKnownFields(contents.inputs)));
  TAUT_TRY(Within("inputs", ReadBooks(contents.inputs, parts->requests, parts->sources)));
  TAUT_TRY(Within("inputs", ReadTimeline(contents, parts->timeline, vetting)));
  Simulation simulation(std::move(parts));
  TAUT_TRY(simulation.Admit(vetting));
  return simulation;
}

absl::Status Simulation::Parts::Redo(const JournalEntry& given, Simulation& simulation,
                                     Report& report) {
  const store::v1::Entry& entry = given.entry;
  TAUT_TRY(CheckKnownFields(entry));
  switch (entry.kind_case()) {
    case store::v1::Entry::kBatch: {
      const absl::StatusOr<v1::Batch> batch = DecodeBatch(entry.batch());
      TAUT_TRY(batch.status());
      RequestScope request{given.uploads};
      return Within("batch", ApplyOnce(*batch, request).status());
    }
    case store::v1::Entry::kTicked:
      simulation.Step(report);
      return absl::OkStatus();
    case store::v1::Entry::kCorrected:
      Correct();
      return absl::OkStatus();
    case store::v1::Entry::kRewind:
      return Within("rewind", simulation.Rewind(entry.rewind(), epoch));
    case store::v1::Entry::kHistoryTicks:
      return simulation.SetHistory(entry.history_ticks());
    case store::v1::Entry::KIND_NOT_SET:
      break;
  }
  return Refuse("kind", "the entry is empty");
}

absl::Status Simulation::Replay(const JournalEntry& entry, Report& report) {
  const store::v1::Entry& expected = entry.entry;
  report = {};
  const absl::Status status = parts_->Redo(entry, *this, report);
  // A late batch waits for the entry of its correction, and so does the report.
  if (!(status.ok() && expected.has_ticked()) && !parts_->timeline.is_correction_due()) {
    Flush(report);
  }
  parts_->revision = expected.revision();
  TAUT_TRY(status);
  const v1::Version now = version();
  if (now.tick() == expected.tick() && now.hash() == expected.hash()) return absl::OkStatus();
  const auto hex = [](uint64_t hash) { return absl::Hex(hash, absl::kZeroPad16); };
  return Refuse("hash",
                absl::StrCat("revision ", expected.revision(), " should leave tick ",
                             expected.tick(), " with ", hex(expected.hash()), ", but leaves tick ",
                             now.tick(), " with ", hex(now.hash())),
                absl::StatusCode::kDataLoss);
}

}  // namespace taut::simulation
