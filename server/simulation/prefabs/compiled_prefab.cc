#include "server/simulation/prefabs/compiled_prefab.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <variant>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/codec/encode.h"
#include "server/simulation/prefabs/renumber.h"
#include "taut/embed/checks.h"
#include "taut/embed/float_environment.h"
#include "taut/embed/placement.h"
#include "taut/embed/rotation.h"

namespace taut::simulation {
namespace {

// Renumbers the ids that a world assigned, so that they follow its greatest chosen id.
class Numbering {
 public:
  explicit Numbering(const std::vector<uint32_t>& ids) {
    const auto assigned = std::ranges::lower_bound(ids, kFirstAssignedId);
    if (assigned != ids.begin()) last_chosen_ = assigned[-1];
    greatest_ = last_chosen_ + (ids.end() - assigned);
  }

  uint32_t operator()(uint32_t id) const {
    return id < kFirstAssignedId ? id : last_chosen_ + 1 + (id - kFirstAssignedId);
  }
  uint32_t greatest() const { return greatest_; }

 private:
  uint32_t last_chosen_ = 0;
  uint32_t greatest_ = 0;
};

// In doubles, so that the far ends of a level lose nothing to rounding.
Position RotatePoint(const Quat& rotation, const Position& p) {
  const double x = rotation.x, y = rotation.y, z = rotation.z, w = rotation.w;
  const double s = 2 / (x * x + y * y + z * z + w * w);
  const Position t = {s * (y * p.z - z * p.y), s * (z * p.x - x * p.z), s * (x * p.y - y * p.x)};
  return {p.x + w * t.x + (y * t.z - z * t.y), p.y + w * t.y + (z * t.x - x * t.z),
          p.z + w * t.z + (x * t.y - y * t.x)};
}

// From the coordinates of `parent` to those that `parent` is in, and back.
Frame ToParent(const Frame& parent, const Frame& frame) {
  const Position& origin = parent.position;
  const Position p = RotatePoint(parent.rotation, frame.position);
  return {{origin.x + p.x, origin.y + p.y, origin.z + p.z}, parent.rotation * frame.rotation};
}

Frame ToLocal(const Frame& parent, const Frame& frame) {
  const Position& origin = parent.position;
  const Position& p = frame.position;
  const Quat back = Conjugate(parent.rotation);
  return {RotatePoint(back, {p.x - origin.x, p.y - origin.y, p.z - origin.z}),
          back * frame.rotation};
}

// Rotating a joint's anchors and axes would not do: a joint that leaves out its axis or its
// reference takes them from the world's axes, and its targets are in that frame.
absl::Status GiveLocalFrames(const World& world, ConstraintDef& def) {
  if (def.local_frames) return absl::OkStatus();
  const auto local = [&](BodyId id, const Frame& frame) {
    if (id == kWorldBody) return frame;
    const BodyState state = world.GetBody(id)->state;
    return ToLocal({state.position, state.rotation}, frame);
  };
  const BodyInfo child = *world.GetBody(def.body_b != kWorldBody ? def.body_b : def.body_a);
  TAUT_ASSIGN_OR_RETURN(
      frames, WorldFramesOf(def, child.state.position +
                                     Rotate(child.state.rotation, child.mass.center_of_mass)));
  def.local_frames = {local(def.body_a, frames.a), local(def.body_b, frames.b)};
  ClearPlacement(def.joint);
  return absl::OkStatus();
}

absl::Status CheckSpawn(const SpawnDef& spawn, const World& world) {
  TAUT_RETURN_IF_ERROR(CheckComponents("position", spawn.position, world.settings().max_distance));
  TAUT_RETURN_IF_ERROR(CheckRotation("rotation", spawn.rotation));
  TAUT_RETURN_IF_ERROR(CheckLength("linear_velocity", spawn.linear_velocity, limits::kMaxSpeed));
  return CheckLength("angular_velocity", spawn.angular_velocity, limits::kMaxSpin);
}

// Turns the error of one object into an error of the spawn's field that caused it.
absl::Status AsSpawnError(absl::string_view kind, uint32_t id, const absl::Status& status) {
  if (status.ok()) return status;
  std::string field = FieldOf(status);
  field = field.substr(0, field.find('.'));
  if (status.code() == absl::StatusCode::kAlreadyExists) {
    field = "id_base";
  } else if (field != "position" && field != "linear_velocity" && field != "angular_velocity") {
    field = "prefab";
  }
  return FieldError(field, absl::StrCat("cannot make ", kind, " ", id, " (", status.message(), ")"),
                    status.code());
}

BodyDef Placed(BodyDef body, const Vec3& center_of_mass, const SpawnDef& spawn, const Frame& pose) {
  BodyProperties& properties = body.properties;
  if (properties.no_collide_group != 0) properties.no_collide_group += spawn.id_base;
  properties.tag = spawn.tag.value_or(properties.tag);
  const Frame frame = ToParent(pose, {body.position, body.rotation});
  body.position = frame.position;
  body.rotation = frame.rotation;
  if (properties.motion == Motion::kStatic) return body;

  const Vec3 arm = (frame.position - pose.position) + Rotate(frame.rotation, center_of_mass);
  body.linear_velocity = Rotate(pose.rotation, body.linear_velocity) + spawn.linear_velocity +
                         Cross(spawn.angular_velocity, arm);
  body.angular_velocity = Rotate(pose.rotation, body.angular_velocity) + spawn.angular_velocity;
  return body;
}

// The last piece of each fracture counts, so that an instance's ids leave room for all of them.
std::vector<BodyId> BodyAndPieceIds(const World& world) {
  std::vector<BodyId> ids = world.BodyIds();
  for (const BodyId id : world.BodyIds()) {
    const BodyProperties properties = world.GetBody(id)->properties;
    if (!properties.fracture) continue;
    const auto& whole = std::get<CompoundDef>((*world.GetShape(properties.shape))->def());
    ids.push_back(properties.fracture->first_piece_id + whole.children.size() - 1);
  }
  std::ranges::sort(ids);
  return ids;
}

// Those of a joint's points that are in world space, but for its anchors.
void PlaceFixedPoints(const Frame& pose, ConstraintDef& def) {
  const auto place = [&](Position& point) { point = ToParent(pose, {point}).position; };
  if (auto* pulley = std::get_if<PulleyDef>(&def.joint)) {
    place(pulley->pulley_a);
    place(pulley->pulley_b);
  }
  if (auto* path = std::get_if<PathDef>(&def.joint); path != nullptr && def.body_a == kWorldBody)
    std::ranges::for_each(path->points, place);
}

}  // namespace

void ClearPlacement(JointDef& joint) {
  std::visit(
      [](auto& kind) {
        if constexpr (requires { kind.anchor; }) kind.anchor = {};
        if constexpr (requires { kind.anchor_b; }) kind.anchor_b = {};
        if constexpr (requires { kind.axis; }) kind.axis = {};
        if constexpr (requires { kind.axis_b; }) kind.axis_b = {};
        if constexpr (requires { kind.reference; }) kind.reference = {};
      },
      joint);
}

absl::StatusOr<CompiledPrefab> CompiledPrefab::Compile(const World& world) {
  const StandardFloatEnvironment environment;
  const std::vector<ShapeId> shape_ids = world.ShapeIds();
  const Numbering groups(world.GroupIds()), bodies(BodyAndPieceIds(world)),
      constraints(world.ConstraintIds());
  const auto new_id = [&](IdSpace space, uint32_t id) -> uint32_t {
    if (space == IdSpace::kShape)
      return std::ranges::upper_bound(shape_ids, id) - shape_ids.begin();
    if (space == IdSpace::kGroup) return groups(id);
    return space == IdSpace::kBody ? bodies(id) : constraints(id);
  };
  CompiledPrefab result{
      .shapes = static_cast<uint32_t>(shape_ids.size()),
      .id_span = std::max({groups.greatest(), bodies.greatest(), constraints.greatest()}),
      .hash = world.hash()};

  for (const GroupId id : world.GroupIds())
    Renumber(result.groups.emplace_back(*world.GetGroup(id)), new_id);
  std::map<uint32_t, BodyId> first_with_group;
  for (const BodyId id : world.BodyIds()) {
    const BodyInfo info = *world.GetBody(id);
    BodyDef& def = result.bodies.emplace_back(DefinitionOf(info));
    Renumber(def, new_id);
    if (uint32_t& group = def.properties.no_collide_group; group != 0) {
      group = first_with_group.emplace(group, def.id).first->second;
    }
    result.centers_of_mass.push_back(info.mass.center_of_mass);
  }
  for (const ConstraintId id : world.ConstraintIds()) {
    ConstraintDef& def = result.constraints.emplace_back(*world.GetConstraint(id));
    TAUT_RETURN_IF_ERROR(GiveLocalFrames(world, def));
    Renumber(def, new_id);
  }
  for (const auto& [a, b] : world.IgnoredPairs())
    result.ignored_pairs.emplace_back(bodies(a), bodies(b));
  return result;
}

absl::Status CompiledPrefab::Instantiate(const SpawnDef& spawn, ShapeId first_shape,
                                         World& world) const {
  const StandardFloatEnvironment environment;
  TAUT_RETURN_IF_ERROR(CheckSpawn(spawn, world));
  const Frame pose = {spawn.position, Normalized(spawn.rotation)};
  const bool may_sleep = world.settings().allow_sleep && spawn.linear_velocity == Vec3{} &&
                         spawn.angular_velocity == Vec3{};
  const auto new_id = [&](IdSpace space, uint32_t id) {
    return space == IdSpace::kShape ? first_shape + (id - 1) : spawn.id_base + id;
  };

  for (GroupDef group : groups) {
    Renumber(group, new_id);
    TAUT_RETURN_IF_ERROR(AsSpawnError("group", group.id, world.CreateGroup(group).status()));
  }
  for (size_t i = 0; i < bodies.size(); ++i) {
    BodyDef body = Placed(bodies[i], centers_of_mass[i], spawn, pose);
    Renumber(body, new_id);
    body.asleep &= may_sleep;
    TAUT_RETURN_IF_ERROR(AsSpawnError("body", body.id, world.CreateBody(body).status()));
  }
  for (ConstraintDef def : constraints) {
    Renumber(def, new_id);
    PlaceFixedPoints(pose, def);
    if (def.local_frames) {
      auto& [a, b] = *def.local_frames;
      if (def.body_a == kWorldBody) a = ToParent(pose, a);
      if (def.body_b == kWorldBody) b = ToParent(pose, b);
    }
    TAUT_RETURN_IF_ERROR(AsSpawnError("constraint", def.id, world.CreateConstraint(def).status()));
  }
  for (const auto& [a, b] : ignored_pairs) {
    const BodyId first = spawn.id_base + a;
    TAUT_RETURN_IF_ERROR(AsSpawnError("an ignored pair of body", first,
                                      world.SetPairIgnored(first, spawn.id_base + b, true)));
  }
  return absl::OkStatus();
}

}  // namespace taut::simulation
