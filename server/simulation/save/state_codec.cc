#include "server/simulation/save/state_codec.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/codec/message_reader.h"
#include "server/simulation/codec/message_writer.h"
#include "taut/embed/record.h"

namespace taut::save {
namespace {

using google::protobuf::RepeatedField;
using simulation::CompiledPrefab;
using simulation::MessageReader;
using simulation::MessageWriter;
using simulation::Prefabs;

void WriteDeparted(uint32_t instance, const auto& defs, const std::vector<uint32_t>& members,
                   RepeatedField<uint32_t>& out) {
  for (const auto& def : defs) {
    if (!std::ranges::binary_search(members, instance + def.id)) out.Add(instance + def.id);
  }
}

void WritePrefabs(const Prefabs& prefabs, store::v1::Moment& out) {
  for (const auto& [id, prefab] : prefabs.prefabs()) WritePrefab(id, prefab, *out.add_prefabs());
  for (const auto& [id, prefab] : prefabs.instances()) {
    store::v1::SavedInstance& saved = *out.add_instances();
    saved.set_id(id);
    saved.set_prefab(prefab);
    const CompiledPrefab& compiled = *prefabs.FindPrefab(prefab);
    WriteDeparted(id, compiled.bodies, prefabs.BodiesOf(id), *saved.mutable_departed_bodies());
    WriteDeparted(id, compiled.groups, prefabs.GroupsOf(id), *saved.mutable_departed_groups());
  }
}

absl::StatusOr<Prefabs> ReadPrefabs(const store::v1::Moment& message, const World& world) {
  const auto ids = [](const auto& list) { return std::span(list.data(), list.size()); };
  Prefabs prefabs;
  for (int i = 0; i < message.prefabs_size(); ++i) {
    TAUT_RETURN_IF_ERROR(Within("prefabs", i, ReadPrefab(message.prefabs(i), world, prefabs)));
  }
  for (int i = 0; i < message.instances_size(); ++i) {
    const store::v1::SavedInstance& saved = message.instances(i);
    TAUT_RETURN_IF_ERROR(
        Within("instances", i,
               prefabs.RestoreInstance(saved.id(), saved.prefab(), ids(saved.departed_bodies()),
                                       ids(saved.departed_groups()), world)));
  }
  prefabs.EndTransaction(/*commit=*/true);
  return prefabs;
}

// An id that is missing or taken is the save's fault, not that of the request for it.
absl::Status AsBadSave(const absl::Status& status) {
  if (status.ok() || absl::IsResourceExhausted(status)) return status;
  return FieldError(FieldOf(status), ReasonOf(status));
}

}  // namespace

World WorldAt(const simulation::SavedState& saved_state) {
  World world = *World::Create();
  world.Restore(*saved_state.world);
  return world;
}

void WriteObjects(const ObjectRecords& records, store::v1::Moment& out) {
  MessageWriter(out).Write(records);
}

void WritePrefab(uint32_t id, const Prefabs::Prefab& prefab, store::v1::SavedPrefab& out) {
  out.set_id(id);
  out.set_first_shape(prefab.first_shape);
  MessageWriter(out).Write(*prefab.compiled);
}

absl::Status ReadObjects(const store::v1::Moment& message, ObjectRecords& records) {
  for (int i = 0; i < message.bodies_size(); ++i) {
    if (message.bodies(i).activity() != v1::ACTIVITY_UNSPECIFIED) continue;
    return Within("bodies", i, FieldError("activity", "is required"));
  }
  MessageReader reader(message);
  reader.Read(records);
  return reader.status();
}

absl::Status ReadPrefab(const store::v1::SavedPrefab& saved, const World& world, Prefabs& prefabs) {
  absl::StatusOr<CompiledPrefab> compiled = simulation::Decode<CompiledPrefab>(saved);
  TAUT_RETURN_IF_ERROR(compiled.status());
  return prefabs.RestorePrefab(saved.id(), *std::move(compiled), saved.first_shape(), world);
}

absl::StatusOr<simulation::ShapePtr> CopyIfPrimitive(const simulation::ShapePtr& shape) {
  if (simulation::ComplexityOf(shape->def()) == 0) return Shape::Create(shape->def());
  return shape;
}

void WriteState(const World& world, const Prefabs& prefabs,
                absl::FunctionRef<uint32_t(const simulation::ShapePtr&)> index_of,
                store::v1::Moment& out) {
  const WorldRecord record = RecordOf(world);
  WriteObjects(record, out);
  out.set_hash(simulation::HashOf(world, prefabs));
  for (const auto& [id, shape] : record.shapes) {
    store::v1::SavedShape& saved = *out.add_shapes();
    saved.set_id(id);
    saved.set_content(index_of(shape));
  }
  WritePrefabs(prefabs, out);
}

absl::StatusOr<simulation::SavedState> ReadState(
    const store::v1::Moment& message, std::optional<absl::string_view> caches,
    absl::FunctionRef<absl::StatusOr<simulation::ShapePtr>(uint32_t index)> shape_at) {
  WorldRecord record;
  TAUT_RETURN_IF_ERROR(ReadObjects(message, record));
  TAUT_RETURN_IF_ERROR(CheckCount("shapes", message.shapes_size(), limits::kMaxShapes, "items"));
  for (int i = 0; i < message.shapes_size(); ++i) {
    absl::StatusOr<simulation::ShapePtr> shape = shape_at(message.shapes(i).content());
    TAUT_RETURN_IF_ERROR(Within("shapes", i, shape.status()));
    record.shapes.emplace_back(message.shapes(i).id(), *std::move(shape));
  }
  absl::StatusOr<World> world = Rebuild(record, caches);
  TAUT_RETURN_IF_ERROR(AsBadSave(world.status()));
  absl::StatusOr<Prefabs> prefabs = ReadPrefabs(message, *world);
  TAUT_RETURN_IF_ERROR(AsBadSave(prefabs.status()));

  if (const uint64_t hash = simulation::HashOf(*world, *prefabs);
      caches && hash != message.hash()) {
    return FieldError("hash",
                      absl::StrCat("is ", absl::Hex(message.hash(), absl::kZeroPad16),
                                   ", but the objects give ", absl::Hex(hash, absl::kZeroPad16)),
                      absl::StatusCode::kDataLoss);
  }
  return simulation::SavedState{world->Save(), *std::move(prefabs)};
}

}  // namespace taut::save
