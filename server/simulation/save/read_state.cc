#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/simulation/codec/decode.h"
#include "server/simulation/errors.h"
#include "server/simulation/save/state_codec.h"
#include "taut/embed/record.h"

namespace taut::save {
namespace {

using google::protobuf::RepeatedPtrField;
using simulation::CheckCount;
using simulation::CompiledPrefab;
using simulation::Decoder;
using simulation::Prefabs;

// From messages to the solver's values. Ranges are the solver's to check.
class Reader : public Decoder {
 public:
  // A record is far larger than its shortest message, so the count is checked first.
  template <typename Message>
  auto List(absl::string_view field, const RepeatedPtrField<Message>& messages, size_t limit) {
    Fail(CheckCount(field, messages.size(), limit, "items"));
    const RepeatedPtrField<Message> none;
    return Each(field, status().ok() ? messages : none,
                [&](const Message& message) { return Read(message); });
  }

 private:
  GroupDef Read(const v1::Group& group) { return Decode(group); }
  BodyDef Read(const v1::Body& body) { return Decode(body); }
  ConstraintDef Read(const v1::Constraint& constraint) { return Decode(constraint); }
  Vec3 Read(const v1::Vec3& vector) { return Vector("vector", vector); }
  static std::pair<BodyId, BodyId> Read(const v1::BodyPair& pair) {
    return {pair.body_a(), pair.body_b()};
  }

  Frame Read(const v1::Frame& frame) {
    return {simulation::Decode(frame.position()), RotationOf(frame)};
  }

  static Activity Read(v1::Activity activity) {
    if (activity == v1::ACTIVITY_SET_ASIDE) return Activity::kSetAside;
    return activity == v1::ACTIVITY_AWAKE ? Activity::kAwake : Activity::kAsleep;
  }

  BodyRecord Read(const store::v1::SavedBody& saved) {
    if (saved.activity() == v1::ACTIVITY_UNSPECIFIED) Fail(FieldError("activity", "is required"));
    const BodyDef def = Decode(saved.body());
    BodyRecord record{.properties = def.properties,
                      .state = {def.id, Read(saved.activity()), def.position, def.rotation,
                                def.linear_velocity, def.angular_velocity},
                      .force = Vector("force", saved.force()),
                      .torque = Vector("torque", saved.torque()),
                      .target_reached = saved.target().reached()};
    if (saved.has_target()) {
      record.target = Part("target", [&] { return Read(saved.target().pose()); });
    }
    if (saved.announced() != v1::ACTIVITY_UNSPECIFIED) record.announced = Read(saved.announced());
    return record;
  }

  CharacterRecord Read(const store::v1::SavedCharacter& saved) {
    const v1::CharacterState& now = saved.state();
    CharacterRecord record{Part("input", [&] { return Decode(saved.input()); }),
                           {.id = now.id(), .crouched = now.crouched()}};
    if (now.footing() != v1::FOOTING_GROUNDED && now.footing() != v1::FOOTING_SLIDING)
      return record;
    CharacterState& state = record.state;
    state.footing = now.footing() == v1::FOOTING_GROUNDED ? Footing::kGrounded : Footing::kSliding;
    state.ground = now.ground();
    state.ground_material = now.ground_material();
    state.ground_normal = Vector("state.ground_normal", now.ground_normal());
    state.ground_velocity = Vector("state.ground_velocity", now.ground_velocity());
    return record;
  }

  ConstraintRecord Read(const store::v1::SavedConstraint& saved) {
    return {Decode(saved.constraint()),
            {Part("frames.a", [&] { return Read(saved.frames().a()); }),
             Part("frames.b", [&] { return Read(saved.frames().b()); })},
            saved.broken(),
            saved.mending()};
  }
};

absl::StatusOr<WorldRecord> ReadRecord(const store::v1::Moment& message) {
  constexpr size_t kAny = ~size_t{0};
  Reader reader;
  const store::v1::NextIds& next = message.next_ids();
  WorldRecord record{
      .settings = reader.Part("settings", [&] { return reader.Decode(message.settings()); }),
      .tick = message.tick(),
      .next_ids = {next.shape(), next.body(), next.constraint(), next.group()},
      .groups = reader.List("groups", message.groups(), limits::kMaxGroups),
      .bodies = reader.List("bodies", message.bodies(), limits::kMaxBodies),
      .characters = reader.List("characters", message.characters(), limits::kMaxBodies),
      .constraints = reader.List("constraints", message.constraints(), limits::kMaxConstraints),
      .ignored_pairs = reader.List("ignored_pairs", message.ignored_pairs(), kAny),
      .contact_pairs = reader.List("touches", message.touches(), kAny),
      .sensor_overlaps = reader.List("stays", message.stays(), kAny)};
  TAUT_RETURN_IF_ERROR(reader.status());
  return record;
}

absl::Status ReadPrefab(const store::v1::SavedPrefab& saved, const World& world, Prefabs& prefabs) {
  constexpr size_t kLimit = Prefabs::kMaxObjectsEach;
  Reader reader;
  CompiledPrefab compiled{
      .shapes = saved.shape_count(),
      .groups = reader.List("groups", saved.groups(), kLimit),
      .bodies = reader.List("bodies", saved.bodies(), kLimit),
      .centers_of_mass = reader.List("centers_of_mass", saved.centers_of_mass(), kLimit),
      .constraints = reader.List("constraints", saved.constraints(), kLimit),
      .ignored_pairs = reader.List("ignored_pairs", saved.ignored_pairs(), kLimit),
      .hash = saved.hash()};
  TAUT_RETURN_IF_ERROR(reader.status());
  return prefabs.RestorePrefab(saved.id(), std::move(compiled), saved.first_shape(), world);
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
  prefabs.EndTransaction(/*keep=*/true);
  return prefabs;
}

// An id that is missing or taken is the save's fault, not that of the request for it.
absl::Status AsBadSave(const absl::Status& status) {
  if (status.ok() || absl::IsResourceExhausted(status)) return status;
  return FieldError(FieldOf(status), ReasonOf(status));
}

}  // namespace

absl::StatusOr<simulation::SavedState> ReadState(
    const store::v1::Moment& message, std::optional<absl::string_view> caches,
    absl::FunctionRef<absl::StatusOr<simulation::ShapePtr>(uint32_t index)> shape_at) {
  absl::StatusOr<WorldRecord> record = ReadRecord(message);
  TAUT_RETURN_IF_ERROR(record.status());
  TAUT_RETURN_IF_ERROR(CheckCount("shapes", message.shapes_size(), limits::kMaxShapes, "items"));
  for (int i = 0; i < message.shapes_size(); ++i) {
    absl::StatusOr<simulation::ShapePtr> shape = shape_at(message.shapes(i).content());
    TAUT_RETURN_IF_ERROR(Within("shapes", i, shape.status()));
    record->shapes.emplace_back(message.shapes(i).id(), *std::move(shape));
  }
  absl::StatusOr<World> world = Rebuild(*record, caches);
  TAUT_RETURN_IF_ERROR(AsBadSave(world.status()));
  absl::StatusOr<Prefabs> prefabs = ReadPrefabs(message, *world);
  TAUT_RETURN_IF_ERROR(AsBadSave(prefabs.status()));

  if (const uint64_t hash = world->hash() + prefabs->hash(); caches && hash != message.hash()) {
    return FieldError("hash",
                      absl::StrCat("is ", absl::Hex(message.hash(), absl::kZeroPad16),
                                   ", but the objects give ", absl::Hex(hash, absl::kZeroPad16)),
                      absl::StatusCode::kDataLoss);
  }
  return simulation::SavedState{world->Save(), *std::move(prefabs)};
}

}  // namespace taut::save
