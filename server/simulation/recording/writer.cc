#include "server/simulation/recording/writer.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "server/base/errors.h"
#include "server/simulation/codec/encode.h"
#include "server/simulation/save/save_file.h"
#include "server/simulation/save/state_codec.h"
#include "taut/assert.h"
#include "xxhash.h"

namespace taut::recording {
namespace {

using simulation::ChangeLists;

constexpr size_t kPartBytes = 1 << 20;
constexpr size_t kBytesOfAShape = 32;
constexpr size_t kItemsAtOnce = 512;
// Past this it forgets which shapes the file has, and writes them again as they are used.
constexpr size_t kMaxRememberedShapes = 1 << 20;

}  // namespace

Writer::Writer() {
  store::v1::Record record;
  record.mutable_start()->set_simulation_version(kSimulationVersion);
  Append(record);
}

absl::StatusOr<std::string> Writer::Encode(const Sample& sample) {
  for (const simulation::JournalEntry& entry : sample.entries) AddEntry(entry);
  if (!sample.entries.empty()) WriteView(sample.report, sample.definitions, sample.version);
  if (sample.keyframe) status_.Update(AddKeyframe(sample));
  TAUT_RETURN_IF_ERROR(status_);
  return file_.Take();
}

void Writer::Append(const store::v1::Record& record) {
  status_.Update(file_.Append(RecordKind::kRecord, record.SerializeAsString()));
}

// Returns its key.
std::string Writer::AddShape(const Shape& shape) {
  std::string key = simulation::KeyOf(shape);
  if (written_shapes_.size() == kMaxRememberedShapes) written_shapes_.clear();
  bool more = written_shapes_.insert(shape.content_hash()).second;
  for (size_t number = 0; more; ++number) {
    store::v1::Record record;
    more = simulation::EncodePart(shape.def(), number, *record.mutable_shape()->mutable_part());
    record.mutable_shape()->set_key(key);
    record.mutable_shape()->set_more(more);
    Append(record);
  }
  return key;
}

void Writer::AddEntry(const simulation::JournalEntry& entry) {
  for (const store::v1::RefusedBatch& refused : entry.refused) {
    store::v1::Record record;
    *record.mutable_refused() = refused;
    Append(record);
  }
  // In order, so that equal runs give equal files.
  for (const auto& [upload, shape] : std::map(entry.uploads.begin(), entry.uploads.end())) {
    if (!shape.ok()) continue;
    store::v1::Record record;
    record.mutable_upload()->set_upload(upload);
    record.mutable_upload()->set_key(AddShape(**shape));
    Append(record);
  }
  status_.Update(file_.Append(RecordKind::kEntry, entry.entry.SerializeAsString()));
}

absl::Status Writer::AddKeyframe(const Sample& sample) {
  const simulation::SaveContents contents = sample.keyframe();
  simulation::Uploads external;
  const absl::StatusOr<std::string> save = save::Encode(contents, {.external_shapes = &external});
  TAUT_RETURN_IF_ERROR(save.status());
  for (const auto& [key, shape] : std::map(external.begin(), external.end()))
    AddShape(*shape.value());
  TAUT_RETURN_IF_ERROR(file_.Append(RecordKind::kSave, *save));

  const World world = save::WorldAt(contents.present);
  simulation::Report everything;
  everything.bodies = world.BodyStates();
  everything.characters = world.CharacterStates();
  everything.vehicles = world.VehicleStates();
  tick_rate_ = 0;
  shapes_.clear();
  bodies_.clear();
  ViewWithRoom(0).mutable_changes()->set_full(true);
  WriteView(everything, DefinitionsOf(world, everything.bodies), sample.version);
  return absl::OkStatus();
}

store::v1::RecordedView& Writer::ViewWithRoom(size_t bytes) {
  if (part_bytes_ + bytes > kPartBytes) EndPart();
  part_bytes_ += bytes;
  return *part_.mutable_view();
}

void Writer::EndPart() {
  Append(part_);
  part_.Clear();
  part_bytes_ = 0;
}

template <typename Item>
void Writer::WriteList(const ChangeLists& all, std::span<const Item> ChangeLists::*list) {
  for (std::span<const Item> left = all.*list; !left.empty();) {
    ChangeLists some{.correction = all.correction};
    some.*list = left.first(std::min(left.size(), kItemsAtOnce));
    left = left.subspan((some.*list).size());
    const v1::Changes changes = simulation::Encode(some);
    ViewWithRoom(changes.ByteSizeLong()).mutable_changes()->MergeFrom(changes);
  }
}

void Writer::WriteView(const simulation::Report& report,
                       const std::optional<Definitions>& definitions, const v1::Version& version) {
  const ChangeLists lists = simulation::ListsOf(report);
  if (report.correction) {
    ViewWithRoom(0).mutable_changes()->MergeFrom(
        simulation::Encode(ChangeLists{.correction = lists.correction}));
    WriteList(lists, &ChangeLists::corrected_bodies);
    WriteList(lists, &ChangeLists::retracted_events);
    WriteList(lists, &ChangeLists::retracted_drops);
  }
  WriteList(lists, &ChangeLists::removed_bodies);
  for (const BodyId id : report.removed_bodies) bodies_.erase(id);
  if (definitions) {
    const double rate = definitions->tick_rate;
    if (std::exchange(tick_rate_, rate) != rate) ViewWithRoom(0).set_tick_rate(rate);
    WriteShapes(*definitions);
    WriteBodies(report.bodies, *definitions);
  }
  WriteList(lists, &ChangeLists::bodies);
  WriteList(lists, &ChangeLists::characters);
  WriteList(lists, &ChangeLists::vehicles);
  WriteList(lists, &ChangeLists::events);
  WriteList(lists, &ChangeLists::dropped_batches);
  *ViewWithRoom(0).mutable_version() = version;
  EndPart();
}

void Writer::WriteShapes(const Definitions& definitions) {
  const auto show = [&](ShapeId id, const std::string& key) {
    store::v1::ShownShape& shown = *ViewWithRoom(kBytesOfAShape).add_shapes();
    shown.set_id(id);
    shown.set_key(key);
  };
  std::erase_if(shapes_, [&](const auto& shown) {
    const bool deleted = !definitions.shapes.contains(shown.first);
    if (deleted) show(shown.first, "");
    return deleted;
  });
  for (const auto& [id, shape] : definitions.shapes) {
    const uint64_t hash = shape->content_hash();
    if (std::exchange(shapes_[id], hash) != hash) show(id, AddShape(*shape));
  }
}

void Writer::WriteBodies(std::span<const BodyState> states, const Definitions& definitions) {
  TAUT_ASSERT(states.size() == definitions.bodies.size());
  std::string bytes;
  for (size_t i = 0; i < states.size(); ++i) {
    v1::Body body = simulation::Encode(states[i].id, definitions.bodies[i]);
    body.SerializeToString(&bytes);
    const uint64_t hash = XXH3_64bits(bytes.data(), bytes.size());
    if (std::exchange(bodies_[states[i].id], hash) == hash) continue;
    *ViewWithRoom(bytes.size()).add_bodies() = std::move(body);
  }
}

}  // namespace taut::recording
