#include <algorithm>

#include "server/simulation/codec/encode.h"
#include "server/simulation/codec/encode_values.h"
#include "server/simulation/save/state_codec.h"
#include "taut/embed/record.h"

namespace taut::save {
namespace {

using google::protobuf::RepeatedField;
using google::protobuf::RepeatedPtrField;
using simulation::CompiledPrefab;
using simulation::Encode;
using simulation::Prefabs;
using simulation::Set;

void Write(const Frame& frame, v1::Frame& out) {
  Set(frame.position, out.mutable_position());
  Set(frame.rotation, out.mutable_rotation());
}

void Write(const WorldRecord::Pairs& pairs, RepeatedPtrField<v1::BodyPair>& out) {
  for (const auto& [a, b] : pairs) {
    v1::BodyPair& pair = *out.Add();
    pair.set_body_a(a);
    pair.set_body_b(b);
  }
}

void Write(const BodyRecord& record, store::v1::SavedBody& out) {
  const BodyState& now = record.state;
  *out.mutable_body() = BodyMessage({now.id, record.properties, now.position, now.rotation,
                                     now.linear_velocity, now.angular_velocity});
  out.set_activity(Encode(now.activity));
  if (record.force != Vec3{} || record.torque != Vec3{}) {
    Set(record.force, out.mutable_force());
    Set(record.torque, out.mutable_torque());
  }
  if (record.target) {
    Write(*record.target, *out.mutable_target()->mutable_pose());
    out.mutable_target()->set_reached(record.target_reached);
  }
  if (record.announced) out.set_announced(Encode(*record.announced));
}

void Write(const CharacterRecord& record, store::v1::SavedCharacter& out) {
  *out.mutable_state() = Encode(record.state);
  v1::CharacterInput& input = *out.mutable_input();
  Set(record.input.velocity, input.mutable_velocity());
  input.set_jump_speed(simulation::ShortestDouble(record.input.jump_speed));
  input.set_crouch(record.input.crouch);
}

void Write(const ConstraintRecord& record, store::v1::SavedConstraint& out) {
  *out.mutable_constraint() = Encode(record.def);
  Write(record.frames.a, *out.mutable_frames()->mutable_a());
  Write(record.frames.b, *out.mutable_frames()->mutable_b());
  out.set_broken(record.broken);
  out.set_mending(record.mending);
}

void Write(const CompiledPrefab& compiled, store::v1::SavedPrefab& out) {
  out.set_hash(compiled.hash);
  out.set_shape_count(compiled.shapes);
  for (const GroupDef& def : compiled.groups) *out.add_groups() = Encode(def);
  for (const BodyDef& def : compiled.bodies) *out.add_bodies() = BodyMessage(def);
  for (const Vec3& center : compiled.centers_of_mass) Set(center, out.add_centers_of_mass());
  for (const ConstraintDef& def : compiled.constraints) *out.add_constraints() = Encode(def);
  Write(compiled.ignored_pairs, *out.mutable_ignored_pairs());
}

void WriteDeparted(uint32_t instance, const auto& defs, const std::vector<uint32_t>& members,
                   RepeatedField<uint32_t>& out) {
  for (const auto& def : defs) {
    if (!std::ranges::binary_search(members, instance + def.id)) out.Add(instance + def.id);
  }
}

void Write(const Prefabs& prefabs, store::v1::Moment& out) {
  for (const auto& [id, prefab] : prefabs.prefabs()) {
    store::v1::SavedPrefab& saved = *out.add_prefabs();
    saved.set_id(id);
    saved.set_first_shape(prefab.first_shape);
    Write(*prefab.compiled, saved);
  }
  for (const auto& [id, prefab] : prefabs.instances()) {
    store::v1::SavedInstance& saved = *out.add_instances();
    saved.set_id(id);
    saved.set_prefab(prefab);
    const CompiledPrefab& compiled = *prefabs.FindPrefab(prefab);
    WriteDeparted(id, compiled.bodies, prefabs.BodiesOf(id), *saved.mutable_departed_bodies());
    WriteDeparted(id, compiled.groups, prefabs.GroupsOf(id), *saved.mutable_departed_groups());
  }
}

}  // namespace

World WorldAt(const simulation::SavedState& saved_state) {
  World world = *World::Create();
  world.Restore(*saved_state.world);
  return world;
}

v1::Body BodyMessage(const BodyDef& def) {
  v1::Body body = Encode(def.id, def.properties);
  Set(def.position, body.mutable_position());
  Set(def.rotation, body.mutable_rotation());
  Set(def.linear_velocity, body.mutable_linear_velocity());
  Set(def.angular_velocity, body.mutable_angular_velocity());
  body.set_asleep(def.asleep);
  return body;
}

void WriteState(const World& world, const Prefabs& prefabs,
                absl::FunctionRef<uint32_t(const simulation::ShapePtr&)> index_of,
                store::v1::Moment& out) {
  const WorldRecord record = RecordOf(world);
  *out.mutable_settings() = Encode(record.settings);
  out.set_tick(record.tick);
  out.set_hash(world.hash() + prefabs.hash());
  store::v1::NextIds& next = *out.mutable_next_ids();
  next.set_shape(record.next_ids.shape);
  next.set_body(record.next_ids.body);
  next.set_constraint(record.next_ids.constraint);
  next.set_group(record.next_ids.group);
  for (const auto& [id, shape] : record.shapes) {
    store::v1::SavedShape& saved = *out.add_shapes();
    saved.set_id(id);
    saved.set_content(index_of(shape));
  }
  for (const GroupDef& def : record.groups) *out.add_groups() = Encode(def);
  for (const BodyRecord& body : record.bodies) Write(body, *out.add_bodies());
  for (const CharacterRecord& walker : record.characters) Write(walker, *out.add_characters());
  for (const ConstraintRecord& joint : record.constraints) Write(joint, *out.add_constraints());
  Write(record.ignored_pairs, *out.mutable_ignored_pairs());
  Write(record.contact_pairs, *out.mutable_touches());
  Write(record.sensor_overlaps, *out.mutable_stays());
  Write(prefabs, out);
}

}  // namespace taut::save
