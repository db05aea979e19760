// Captures a simulation for a save, opens one from a save, and replays journal entries.
#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/codec/known_fields.h"
#include "server/simulation/codec/message_reader.h"
#include "server/simulation/codec/message_writer.h"
#include "server/simulation/state_machine/simulation_impl.h"

namespace taut::simulation {
namespace {

using Inputs = store::v1::Inputs;

// The first checkpoint is before the oldest tick by at most half of the history.
constexpr uint64_t kMaxTicksToResimulate = uint64_t{2} * Simulation::kMaxHistoryTicks;
constexpr size_t kMaxCheckpoints = 64;
// No world gets this far, and so neither count can wrap.
constexpr uint64_t kMaxCount = uint64_t{1} << 62;

void Encode(const BufferedBatch& batch, store::v1::KeptBatch& out) {
  out.set_tick(batch.tick);
  out.set_batch(batch.encoded);
  if (batch.next_ids) MessageWriter(*out.mutable_next_ids()).Write(*batch.next_ids);
}

using KeptEvents = google::protobuf::RepeatedPtrField<store::v1::KeptEvent>;

void Encode(const std::vector<Event>& events, KeptEvents& out) {
  for (const Event& event : events) {
    store::v1::KeptEvent& kept = *out.Add();
    kept.set_event_id(event.event_id);
    kept.set_tick(event.tick);
    kept.set_kind(static_cast<v1::EventKind>(EncodeEnum(event.kind)));
    kept.set_id(event.id);
    kept.set_other_id(event.other_id);
  }
}

// The timeline has its history by now, if the save has that.
absl::Status ReadEventIds(const Inputs& inputs, bool with_history, Timeline& timeline) {
  if (inputs.last_event_id() > kMaxCount)
    return FieldError("last_event_id", "is more than a world can reach");
  TAUT_RETURN_IF_ERROR(CheckCount("retracted_events", inputs.retracted_events_size(),
                                  EventIds::kMaxRetracted, "events"));
  std::vector<Event> standing, retracted;
  absl::flat_hash_set<uint64_t> ids;
  const auto read = [&](absl::string_view field, const KeptEvents& list,
                        std::vector<Event>& events) {
    for (int i = 0; i < list.size() && with_history; ++i) {
      const store::v1::KeptEvent& kept = list[i];
      if (kept.event_id() == 0 || kept.event_id() > inputs.last_event_id() ||
          !ids.insert(kept.event_id()).second || kept.kind() == 0 || kept.tick() > kMaxCount) {
        return Within(field, i, FieldError("event_id", "is repeated, or of no possible event"));
      }
      events.push_back({.kind = DecodeEnum(kept.kind(), EventKind{}),
                        .id = kept.id(),
                        .tick = kept.tick(),
                        .other_id = kept.other_id(),
                        .event_id = kept.event_id()});
    }
    return absl::OkStatus();
  };
  TAUT_RETURN_IF_ERROR(read("events", inputs.events(), standing));
  TAUT_RETURN_IF_ERROR(read("retracted_events", inputs.retracted_events(), retracted));
  timeline.RestoreEventIds(inputs.last_event_id(), standing, retracted);
  return absl::OkStatus();
}

absl::StatusOr<v1::Batch> DecodeBatch(const std::string& encoded) {
  v1::Batch batch;
  if (!batch.ParseFromString(encoded)) return FieldError("batch", "is not an encoded batch");
  return batch;
}

absl::StatusOr<BatchPtr> DecodeBuffered(const store::v1::KeptBatch& buffered,
                                        const Uploads& uploads) {
  const absl::StatusOr<v1::Batch> batch = DecodeBatch(buffered.batch());
  TAUT_RETURN_IF_ERROR(batch.status());
  TAUT_RETURN_IF_ERROR(Within("batch", CheckWellFormed(*batch)));
  if (batch->has_tick() == buffered.has_next_ids() ||
      (batch->has_tick() && batch->tick() != buffered.tick())) {
    return FieldError("batch.tick", "does not agree with where the batch is kept");
  }
  if (batch->has_tick()) {
    TAUT_RETURN_IF_ERROR(Within("batch", CheckStamped(*batch, uploads)));
    return BufferBatch(*batch, batch->SerializeAsString(), uploads, buffered.tick(), std::nullopt);
  }
  TAUT_ASSIGN_OR_RETURN(ids, Decode<NextIds>(buffered.next_ids()));
  for (const uint32_t id : {ids.shape, ids.body, ids.constraint, ids.group}) {
    if (id != 0 && id < kFirstAssignedId)
      return FieldError("next_ids", "has one that is never assigned");
  }
  return BufferBatch(*batch, batch->SerializeAsString(), uploads, buffered.tick(), ids);
}

// Those that run from `first_tick` on. Unless `with_history`, only those that wait.
absl::StatusOr<std::vector<BatchPtr>> DecodeBatches(const SaveContents& contents,
                                                    uint64_t first_tick, uint64_t now,
                                                    bool with_history) {
  std::vector<BatchPtr> batches;
  uint64_t tick = 0;
  size_t stamped = 0;  // at that tick
  for (int i = 0; i < contents.inputs.batches_size(); ++i) {
    const store::v1::KeptBatch& buffered = contents.inputs.batches(i);
    if (!with_history && (buffered.has_next_ids() || buffered.tick() < now)) continue;
    if (buffered.tick() < std::max(tick, first_tick) ||
        (buffered.has_next_ids() && buffered.tick() > now)) {
      return Within("batches", i, FieldError("tick", "is out of order, or outside the history"));
    }
    if (std::exchange(tick, buffered.tick()) != buffered.tick()) stamped = 0;
    if (!buffered.has_next_ids()) ++stamped;
    TAUT_RETURN_IF_ERROR(
        CheckCount("batches", stamped, InputBuffer::kMaxStampedPerTick, "for one tick"));
    absl::StatusOr<BatchPtr> batch = DecodeBuffered(buffered, contents.uploads);
    TAUT_RETURN_IF_ERROR(Within("batches", i, batch.status()));
    batches.push_back(*std::move(batch));
  }
  return batches;
}

absl::Status CheckWindow(const Inputs& inputs, uint64_t first_tick, uint64_t now) {
  const auto& ticks = inputs.checkpoint_ticks();
  TAUT_RETURN_IF_ERROR(
      CheckCount("checkpoint_ticks", ticks.size(), kMaxCheckpoints, "checkpoints"));
  if (ticks.empty() || ticks[0] != first_tick || *ticks.rbegin() > now ||
      std::ranges::adjacent_find(ticks, std::greater_equal()) != ticks.end()) {
    return FieldError("checkpoint_ticks",
                      "must ascend from the past state's tick to the present's");
  }
  TAUT_RETURN_IF_ERROR(
      CheckCount("checkpoint_ticks", now - first_tick, kMaxTicksToResimulate, "ticks of history"));
  if (inputs.history_ticks() == 0 || inputs.oldest_tick() < first_tick ||
      inputs.oldest_tick() > now) {
    return FieldError("oldest_tick", "is outside the history");
  }
  return absl::OkStatus();
}

absl::Status ReadRequestsAndSources(const Inputs& inputs, RequestLog& requests, Sources& sources) {
  for (int i = 0; i < inputs.requests_size(); ++i) {
    const store::v1::Request& request = inputs.requests(i);
    TAUT_RETURN_IF_ERROR(Within("requests", i, CheckLabel("id", request.id())));
    if (request.id().empty() || requests.Find(request.id()) != nullptr ||
        request.result().has_error()) {
      return Within("requests", i,
                    FieldError("id", "is empty, repeated, or of a batch that failed"));
    }
    requests.Add(request);
  }
  for (int i = 0; i < inputs.sources_size(); ++i) {
    TAUT_RETURN_IF_ERROR(Within("sources", i, CheckLabel("name", inputs.sources(i).name())));
    sources.Record(inputs.sources(i).name(), inputs.sources(i).sequence());
  }
  return absl::OkStatus();
}

// The timeline's state is at the save's present.
absl::Status ReadTimeline(const SaveContents& contents, Timeline& timeline,
                          const Simulation::AdmissionOptions& options) {
  const Inputs& inputs = contents.inputs;
  WorldState& state = timeline.state();
  const uint64_t now = state.tick(), hash = state.hash();
  TAUT_RETURN_IF_ERROR(Simulation::CheckHistoryTicks(inputs.history_ticks()));
  if (inputs.revision() > kMaxCount || now > kMaxCount) {
    return FieldError("revision", "it or the tick is more than a world can reach");
  }
  if (contents.past) {
    state.Restore(*contents.past);
    TAUT_RETURN_IF_ERROR(CheckWindow(inputs, state.tick(), now));
  }
  const auto batches = DecodeBatches(contents, state.tick(), now, contents.past.has_value());
  TAUT_RETURN_IF_ERROR(batches.status());
  for (const BatchPtr& batch : *batches) timeline.input_buffer().Add(batch);
  if (!contents.past) {
    timeline.SetHistory(inputs.history_ticks());
    return absl::OkStatus();
  }
  const auto& ticks = inputs.checkpoint_ticks();
  TAUT_RETURN_IF_ERROR(timeline.Resimulate({ticks.data(), static_cast<size_t>(ticks.size())},
                                           inputs.history_ticks(), inputs.oldest_tick(), now,
                                           options.admission, options.interrupt));
  if (state.hash() == hash) return absl::OkStatus();
  return FieldError("batches", "the save's history does not lead to its present state",
                    absl::StatusCode::kDataLoss);
}

}  // namespace

DeferredSave Simulation::Capture(bool with_history) {
  impl_->Correct();
  Timeline& timeline = impl_->timeline;
  SaveContents contents{.present = timeline.Save()};
  Inputs& inputs = contents.inputs;
  inputs.set_revision(impl_->revision);
  inputs.set_history_ticks(history_ticks());
  for (const v1::Source& source : impl_->sources.least_recent_first())
    *inputs.add_sources() = source;
  inputs.set_last_event_id(timeline.event_ids().last());
  std::vector<Event> standing, retracted;
  if (const History* history = timeline.history(); with_history && history != nullptr) {
    contents.past = timeline.CheckpointAt(history->first_tick());
    for (const uint64_t tick : history->checkpoint_ticks()) inputs.add_checkpoint_ticks(tick);
    standing = timeline.StandingEvents();
    retracted = timeline.event_ids().retracted();
    inputs.set_oldest_tick(history->oldest_tick());
  }
  std::vector<BatchPtr> batches = timeline.input_buffer().List(/*waiting_only=*/!contents.past);
  return
      [contents = std::move(contents), batches = std::move(batches), standing = std::move(standing),
       retracted = std::move(retracted), requests = impl_->requests.oldest_first()] {
        SaveContents whole = contents;
        Encode(standing, *whole.inputs.mutable_events());
        Encode(retracted, *whole.inputs.mutable_retracted_events());
        for (const auto& request : requests) *whole.inputs.add_requests() = *request;
        for (const BatchPtr& batch : batches) {
          Encode(*batch, *whole.inputs.add_batches());
          whole.uploads.insert(batch->uploads.begin(), batch->uploads.end());
        }
        return whole;
      };
}

absl::StatusOr<Simulation> Simulation::Open(const SaveContents& contents, uint64_t epoch,
                                            std::optional<SimdLevel> simd,
                                            const AdmissionOptions& options) {
  absl::StatusOr<World> world = World::Create({}, simd);
  TAUT_RETURN_IF_ERROR(world.status());
  WorldState state(*std::move(world), {});
  state.Restore(contents.present);
  auto impl = std::make_unique<Impl>(std::move(state), epoch);
  impl->revision = contents.inputs.revision();
  TAUT_RETURN_IF_ERROR(Within("inputs", CheckKnownFields(contents.inputs)));
  TAUT_RETURN_IF_ERROR(
      Within("inputs", ReadRequestsAndSources(contents.inputs, impl->requests, impl->sources)));
  TAUT_RETURN_IF_ERROR(Within("inputs", ReadTimeline(contents, impl->timeline, options)));
  TAUT_RETURN_IF_ERROR(
      Within("inputs", ReadEventIds(contents.inputs, contents.past.has_value(), impl->timeline)));
  impl->UpdateSent(nullptr);
  Simulation simulation(std::move(impl));
  TAUT_RETURN_IF_ERROR(simulation.Admit(options));
  return simulation;
}

absl::Status Simulation::Impl::ApplyEntry(const JournalEntry& given, Simulation& simulation,
                                          Report& report) {
  const store::v1::Entry& entry = given.entry;
  TAUT_RETURN_IF_ERROR(CheckKnownFields(entry));
  switch (entry.kind_case()) {
    case store::v1::Entry::kBatch: {
      const absl::StatusOr<v1::Batch> batch = DecodeBatch(entry.batch());
      TAUT_RETURN_IF_ERROR(batch.status());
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
  return FieldError("kind", "the entry is empty");
}

absl::Status Simulation::Replay(const JournalEntry& entry, Report& report) {
  const store::v1::Entry& expected = entry.entry;
  report = {};
  const absl::Status status = impl_->ApplyEntry(entry, *this, report);
  // A late batch waits for the entry of its correction, and so does the report.
  if (!(status.ok() && expected.has_ticked()) && !impl_->timeline.is_correction_due()) {
    Flush(report);
  }
  impl_->revision = expected.revision();
  TAUT_RETURN_IF_ERROR(status);
  const v1::Version now = version();
  if (now.tick() == expected.tick() && now.hash() == expected.hash()) return absl::OkStatus();
  const auto hex = [](uint64_t hash) { return absl::Hex(hash, absl::kZeroPad16); };
  return FieldError("hash",
                    absl::StrCat("revision ", expected.revision(), " should leave tick ",
                                 expected.tick(), " with ", hex(expected.hash()),
                                 ", but leaves tick ", now.tick(), " with ", hex(now.hash())),
                    absl::StatusCode::kDataLoss);
}

}  // namespace taut::simulation
