#include "server/simulation/prediction/holdings.h"

#include <algorithm>

#include "server/base/errors.h"
#include "server/simulation/prediction/wire.h"
#include "server/simulation/save/state_codec.h"
#include "taut/embed/fragment.h"

namespace taut::prediction {

using simulation::Prefabs;
using simulation::WorldState;

absl::Status Holdings::Read(const store::v1::Cursor& cursor) {
  const size_t count = cursor.shapes_size() + cursor.contents_size() + cursor.prefabs_size();
  TAUT_RETURN_IF_ERROR(CheckCount("shapes", count, 4 * kMaxHeldShapes, "items"));
  for (const store::v1::SentShape& shape : cursor.shapes()) shapes_[shape.id()] = shape.hash();
  for (const store::v1::SavedPrefab& prefab : cursor.prefabs())
    prefabs_[prefab.id()] = {prefab.hash(), prefab.first_shape()};
  SetContents(cursor.contents());
  return absl::OkStatus();
}

void Holdings::Write(store::v1::Cursor& cursor) const {
  cursor.clear_shapes();
  cursor.clear_prefabs();
  cursor.mutable_contents()->Assign(contents_.begin(), contents_.end());
  for (const auto& [id, hash] : shapes_) {
    store::v1::SentShape& shape = *cursor.add_shapes();
    shape.set_id(id);
    shape.set_hash(hash);
  }
  for (const auto& [id, known] : prefabs_) {
    store::v1::SavedPrefab& prefab = *cursor.add_prefabs();
    prefab.set_id(id);
    prefab.set_hash(known.first);
    prefab.set_first_shape(known.second);
  }
}

void Holdings::Restart() {
  shapes_.clear();
  prefabs_.clear();
  if (contents_.size() > kMaxHeldShapes) contents_.clear();
}

void Holdings::SetContents(const google::protobuf::RepeatedField<uint64_t>& hashes) {
  contents_ = {hashes.begin(), hashes.end()};
}

bool Holdings::Fit(const WorldState& state) const {
  const auto shape_fits = [&](const auto& known) {
    const auto shape = state.world().GetShape(known.first);
    return !shape.ok() || (*shape)->content_hash() == known.second;
  };
  const auto prefab_fits = [&](const auto& known) {
    const auto found = state.prefabs().prefabs().find(known.first);
    return found == state.prefabs().prefabs().end() ||
           known.second == std::pair(found->second.compiled->hash, found->second.first_shape);
  };
  return std::max(shapes_.size(), contents_.size()) <= kMaxHeldShapes &&
         prefabs_.size() < Prefabs::kMaxPrefabs && std::ranges::all_of(shapes_, shape_fits) &&
         std::ranges::all_of(prefabs_, prefab_fits);
}

void Holdings::SendShape(ShapeId id, const WorldState& state, store::v1::Objects& out) {
  const auto shape = state.world().GetShape(id);
  if (!shape.ok()) return;
  const uint64_t hash = (*shape)->content_hash();
  if (const auto known = shapes_.find(id); known != shapes_.end() && known->second == hash) return;
  shapes_[id] = hash;
  store::v1::SentShape& sent = *out.add_shapes();
  sent.set_id(id);
  sent.set_hash(hash);
  bool more = contents_.insert(hash).second;
  for (size_t part = 0; more; ++part)
    more = simulation::EncodePart((*shape)->def(), part, *sent.add_parts());
}

void Holdings::SendPrefab(uint32_t id, const WorldState& state, store::v1::Objects& out) {
  const auto found = state.prefabs().prefabs().find(id);
  if (found == state.prefabs().prefabs().end()) return;
  const Prefabs::Prefab& prefab = found->second;
  if (!prefabs_.try_emplace(id, prefab.compiled->hash, prefab.first_shape).second) return;
  for (ShapeId i = 0; i < prefab.compiled->shapes; ++i)
    SendShape(prefab.first_shape + i, state, out);
  save::WritePrefab(id, prefab, *out.mutable_state()->add_prefabs());
}

void Holdings::SendBodies(const std::vector<BodyId>& bodies, const std::vector<BodyId>& held,
                          const WorldState& state, bool with_settings, store::v1::Objects& out) {
  if (bodies.empty() && out.shapes().empty() && !out.has_state() && !with_settings) return;
  const World& world = state.world();
  const Fragment fragment = Extract(world, {bodies, GroupsOf(world, bodies, held)}, &held);
  for (const auto& [id, shape] : fragment.record.shapes) SendShape(id, state, out);
  WriteIds(bodies, *out.mutable_bodies());
  save::WriteObjects(fragment.record, *out.mutable_state());
  if (!with_settings) out.mutable_state()->clear_settings();
  out.set_caches(EncodeCaches(*fragment.caches));
}

}  // namespace taut::prediction
