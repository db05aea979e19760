#include "server/simulation/recording/player.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/save/save_file.h"

namespace taut::recording {

using simulation::Simulation;

absl::StatusOr<bool> Player::Next() {
  for (const uint64_t before = frames_; frames_ == before;) {
    if (next_ >= reader_.segment().end) return false;
    offset_ = next_;
    const absl::StatusOr<RawRecord> raw = reader_.Read(offset_);
    TAUT_RETURN_IF_ERROR(raw.status());
    next_ = raw->next;
    TAUT_RETURN_IF_ERROR(PlayRecord(*raw));
  }
  return true;
}

absl::Status Player::PlayRecord(const RawRecord& raw) {
  if (raw.kind == RecordKind::kSave) return Begin(raw.payload);
  if (raw.kind == RecordKind::kEntry) return PlayEntry(raw.payload);
  const absl::StatusOr<store::v1::Record> record = ParseRecord(raw, offset_);
  TAUT_RETURN_IF_ERROR(record.status());
  if (record->has_view()) return ApplyView(record->view());
  if (record->has_refused()) entry_.refused.push_back(record->refused());
  if (!record->has_upload() || !result_.simulation) return absl::OkStatus();
  const auto shape = reader_.MakeShape(record->upload().key());
  entry_.uploads[record->upload().upload()] = shape;
  return shape.status();
}

// A later keyframe is only for seeking.
absl::Status Player::Begin(const std::string& save) {
  if (offset_ != begin_ || reader_.segment().simulation_version != kSimulationVersion) {
    return absl::OkStatus();
  }
  const auto contents = save::Decode(
      save, {.find_shape = [&](const std::string& key) { return reader_.MakeShape(key); }});
  absl::StatusOr<Simulation> opened =
      contents.ok() ? Simulation::Open(*contents) : contents.status();
  if (!opened.ok()) {
    return {opened.status().code(),
            absl::StrCat("the save at byte ", offset_, ": ", opened.status().message())};
  }
  result_.simulation = *std::move(opened);
  return absl::OkStatus();
}

absl::Status Player::PlayEntry(const std::string& bytes) {
  if (!entry_.entry.ParseFromString(bytes)) return Damaged(offset_, "it is not a valid Entry");
  if (result_.simulation) TAUT_RETURN_IF_ERROR(Replay(*result_.simulation));
  if (listeners_.entry) listeners_.entry(entry_);
  entry_.uploads.clear();
  entry_.refused.clear();
  return absl::OkStatus();
}

absl::Status Player::Replay(Simulation& simulation) {
  const store::v1::Entry& entry = entry_.entry;
  if (entry.revision() != simulation.version().revision() + 1) {
    return Damaged(offset_, absl::StrCat("revision ", entry.revision(), " cannot follow ",
                                         simulation.version().revision()));
  }
  if (entry.kind_case() == store::v1::Entry::KIND_NOT_SET) return TooNew(offset_);
  // It goes on after a mismatch, to the frame whose poses were recorded.
  const absl::Status status = simulation.Replay(entry_, report_);
  if (!status.ok()) SetMismatch(entry.tick(), entry.revision(), std::string(status.message()));
  return absl::OkStatus();
}

absl::Status Player::ApplyView(const store::v1::RecordedView& view) {
  if (const absl::Status status = Update(result_.frame, view); !status.ok()) {
    return Damaged(offset_, status.message());
  }
  if (listeners_.view) listeners_.view(view, result_.frame);
  if (view.has_version() && frames_++ == 0) result_.first = view.version();
  if (result_.simulation) Verify(view, *result_.simulation);
  return absl::OkStatus();
}

void Player::Verify(const store::v1::RecordedView& view, const Simulation& simulation) {
  const RecordedFrame& frame = result_.frame;
  const World& world = simulation.world();
  for (const BodyId id : view.changes().bodies().ids()) {
    pose_differs_ = pose_differs_ || !Difference(frame, world, id).empty();
  }
  if (!view.has_version()) return;

  const v1::Version& recorded = view.version();
  const v1::Version replayed = simulation.version();
  if (replayed.tick() != recorded.tick() || replayed.hash() != recorded.hash()) {
    SetMismatch(recorded.tick(), recorded.revision(), "the hash differs from the recorded one");
  }
  // Otherwise a tick costs only as much as moved in it.
  if (!pose_differs_ && !result_.mismatch && frame.bodies.size() == world.counts().bodies &&
      next_ != reader_.segment().end) {
    return;
  }
  std::string body = FirstDifference(frame, world);
  if (!body.empty()) SetMismatch(recorded.tick(), recorded.revision(), "the poses differ");
  if (result_.mismatch) result_.mismatch->body = std::move(body);
}

void Player::SetMismatch(uint64_t tick, uint64_t revision, std::string reason) {
  if (!result_.mismatch) result_.mismatch = Mismatch{tick, revision, std::move(reason)};
}

absl::StatusOr<Playback> Play(Reader& reader, const Listeners& listeners) {
  Player player(reader, reader.segment().begin, listeners);
  while (!player.playback().mismatch) {
    const absl::StatusOr<bool> moved = player.Next();
    TAUT_RETURN_IF_ERROR(moved.status());
    if (!*moved) break;
  }
  return std::move(player.playback());
}

}  // namespace taut::recording
