#include "server/simulation/commands/commands.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/codec/decode.h"
#include "server/simulation/codec/encode.h"
#include "server/simulation/codec/field_mask.h"
#include "server/simulation/codec/message_reader.h"
#include "server/simulation/commands/packed_commands.h"
#include "taut/embed/usage.h"

namespace taut::simulation {
namespace {

absl::StatusOr<ShapeId> Create(const v1::Shape& shape, const CommandContext& context) {
  absl::StatusOr<ShapePtr> made = MakeShape(shape, context.request.uploads);
  TAUT_RETURN_IF_ERROR(made.status());
  return context.world.CreateShape(shape.id(), *std::move(made));
}

absl::StatusOr<BodyId> Create(const v1::Body& body, const CommandContext& context) {
  TAUT_ASSIGN_OR_RETURN(def, Decode<BodyDef>(body));
  return context.world.CreateBody(def);
}

absl::StatusOr<ConstraintId> Create(const v1::Constraint& constraint,
                                    const CommandContext& context) {
  TAUT_ASSIGN_OR_RETURN(def, Decode<ConstraintDef>(constraint));
  return context.world.CreateConstraint(def);
}

absl::StatusOr<GroupId> Create(const v1::Group& group, const CommandContext& context) {
  TAUT_ASSIGN_OR_RETURN(def, Decode<GroupDef>(group));
  return context.world.CreateGroup(def);
}

absl::Status CountPrefabWork(absl::string_view field, size_t objects, RequestScope& request) {
  TAUT_RETURN_IF_ERROR(CheckCount(field, request.prefab_work + objects,
                                  RequestScope::kMaxPrefabWork,
                                  "objects of prefabs in one request"));
  request.prefab_work += objects;
  return absl::OkStatus();
}

size_t ObjectsOf(const CompiledPrefab* compiled) {
  return compiled == nullptr ? 0 : compiled->objects();
}

// Building the scene in a world of its own finds its errors, and optimises its skeletons once.
absl::StatusOr<uint32_t> Create(const v1::Prefab& prefab, const CommandContext& context) {
  constexpr size_t kWorkOfAWorld = 64;
  const v1::Scene& scene = prefab.scene();
  if (!scene.prefabs().empty() || !scene.spawns().empty()) {
    return FieldError(scene.prefabs().empty() ? "scene.spawns" : "scene.prefabs",
                      "a prefab cannot hold another");
  }
  const size_t objects = scene.shapes_size() + scene.groups_size() + scene.bodies_size() +
                         scene.constraints_size() + scene.ignored_pairs_size();
  TAUT_RETURN_IF_ERROR(CheckCount("scene", objects, Prefabs::kMaxObjectsEach, "objects"));
  const size_t optimizations = scene.optimize_mass_size() + scene.optimize_inertia_size();
  TAUT_RETURN_IF_ERROR(
      CountPrefabWork("scene", kWorkOfAWorld + objects + optimizations, context.request));
  Prefabs none;
  const absl::StatusOr<World> model =
      BuildWorld(scene, context.world.simd(), none, context.request);
  TAUT_RETURN_IF_ERROR(Within("scene", model.status()));
  TAUT_RETURN_IF_ERROR(context.prefabs.Create(prefab.id(), *model, context.world));
  return prefab.id();
}

absl::StatusOr<uint32_t> Create(const v1::Spawn& spawn, const CommandContext& context) {
  TAUT_RETURN_IF_ERROR(CountPrefabWork(
      "prefab", ObjectsOf(context.prefabs.FindPrefab(spawn.prefab())), context.request));
  TAUT_ASSIGN_OR_RETURN(def, Decode<SpawnDef>(spawn));
  TAUT_RETURN_IF_ERROR(context.prefabs.Spawn(def, context.world));
  return spawn.id_base();
}

absl::Status DeletePrefab(uint32_t id, const CommandContext& context) {
  TAUT_RETURN_IF_ERROR(
      CountPrefabWork("id", ObjectsOf(context.prefabs.FindPrefab(id)), context.request));
  return context.prefabs.Delete(id, context.world);
}

absl::Status DeleteInstance(uint32_t id, const CommandContext& context) {
  TAUT_RETURN_IF_ERROR(
      CountPrefabWork("id", ObjectsOf(context.prefabs.FindPrefabOfInstance(id)), context.request));
  return context.prefabs.DeleteInstance(id, context.world);
}

absl::Status Update(const v1::Shape& shape, const CommandContext& context) {
  absl::StatusOr<ShapePtr> made = MakeShape(shape, context.request.uploads);
  TAUT_RETURN_IF_ERROR(made.status());
  return context.world.UpdateShape(shape.id(), *std::move(made));
}

// The command that changes a field of Body that is state rather than definition; else null.
const char* CommandFor(absl::string_view field) {
  if (field == "position" || field == "rotation") return "teleport";
  if (field == "linear_velocity" || field == "angular_velocity") return "set_velocity";
  return field == "asleep" ? "wake_body" : nullptr;
}

absl::Status CheckUpdatesNoState(const v1::UpdateBody& update) {
  const auto check = [](absl::string_view field) {
    const char* command = CommandFor(field);
    if (command == nullptr) return absl::OkStatus();
    return FieldError(absl::StrCat("body.", field),
                      absl::StrCat("cannot be updated; use ", command));
  };
  for (const std::string& path : update.update_mask().paths()) TAUT_RETURN_IF_ERROR(check(path));
  if (!update.update_mask().paths().empty()) return absl::OkStatus();
  std::vector<const google::protobuf::FieldDescriptor*> present;
  v1::Body::GetReflection()->ListFields(update.body(), &present);
  for (const auto* field : present) TAUT_RETURN_IF_ERROR(check(field->name()));
  return absl::OkStatus();
}

absl::Status Update(const v1::UpdateBody& update, World& world) {
  const BodyId id = update.body().id();
  const auto current = world.GetBody(id);
  TAUT_RETURN_IF_ERROR(Within("body", current.status()));
  TAUT_RETURN_IF_ERROR(CheckUpdatesNoState(update));
  v1::Body body = Encode(id, current->properties);
  TAUT_RETURN_IF_ERROR(ApplyMask(update.body(), update.update_mask(), body));
  const absl::StatusOr<BodyDef> def = Decode<BodyDef>(body);
  return Within("body", def.ok() ? world.UpdateBody(id, def->properties) : def.status());
}

absl::Status Update(const v1::UpdateConstraint& update, World& world) {
  const auto current = world.GetConstraint(update.constraint().id());
  TAUT_RETURN_IF_ERROR(Within("constraint", current.status()));
  v1::Constraint constraint = Encode(*current);
  TAUT_RETURN_IF_ERROR(ApplyMask(update.constraint(), update.update_mask(), constraint));
  const absl::StatusOr<ConstraintDef> def = Decode<ConstraintDef>(constraint);
  return Within("constraint", def.ok() ? world.UpdateConstraint(*def) : def.status());
}

absl::Status Update(const v1::UpdateGroup& update, World& world) {
  const auto current = world.GetGroup(update.group().id());
  TAUT_RETURN_IF_ERROR(Within("group", current.status()));
  v1::Group group = Encode(*current);
  TAUT_RETURN_IF_ERROR(ApplyMask(update.group(), update.update_mask(), group));
  const absl::StatusOr<GroupDef> def = Decode<GroupDef>(group);
  return Within("group", def.ok() ? world.UpdateGroup(*def) : def.status());
}

absl::Status Update(const v1::UpdateSettings& update, World& world) {
  v1::WorldSettings settings = Encode(world.settings());
  TAUT_RETURN_IF_ERROR(ApplyMask(update.settings(), update.update_mask(), settings));
  if (ClearPresetFields(settings)) {
    TAUT_RETURN_IF_ERROR(ApplyMask(update.settings(), update.update_mask(), settings));
  }
  return Within("settings", SetSettings(settings, world));
}

template <typename Command>
absl::Status ApplyLoad(const Command& command, World& world,
                       absl::Status (World::*apply)(BodyId, const Load&)) {
  TAUT_ASSIGN_OR_RETURN(load, DecodeLoad(command));
  return (world.*apply)(command.id(), load);
}

absl::Status SetPose(const v1::BodyPose& pose, World& world,
                     absl::Status (World::*place)(BodyId, const Position&, const Quat&)) {
  Decoder decoder;
  const Quat rotation = decoder.RotationOf(pose);
  TAUT_RETURN_IF_ERROR(decoder.status());
  return (world.*place)(pose.id(), PositionOf(pose.position()), rotation);
}

absl::Status ApplyRadialImpulse(const v1::RadialImpulse& command, World& world) {
  TAUT_ASSIGN_OR_RETURN(impulse, Decode<RadialImpulse>(command));
  return world.ApplyRadialImpulse(impulse);
}

absl::Status SetCharacterInput(const v1::CharacterInput& command, World& world) {
  TAUT_ASSIGN_OR_RETURN(input, Decode<CharacterInput>(command));
  return world.SetCharacterInput(command.id(), input);
}

absl::Status SetVehicleInput(const v1::VehicleInput& command, World& world) {
  TAUT_ASSIGN_OR_RETURN(input, Decode<VehicleInput>(command));
  return world.SetVehicleInput(command.id(), input);
}

absl::Status PatchHeights(const v1::PatchHeights& command, World& world) {
  const absl::StatusOr<HeightPatch> patch = Decode<HeightPatch>(command.patch());
  TAUT_RETURN_IF_ERROR(Within("patch", patch.status()));
  return world.PatchHeights(command.id(), *patch);
}

absl::Status SetVelocity(const v1::SetVelocity& command, World& world) {
  Decoder decoder;
  const Vec3 linear = decoder.Vector("linear_velocity", command.linear_velocity());
  const Vec3 angular = decoder.Vector("angular_velocity", command.angular_velocity());
  TAUT_RETURN_IF_ERROR(decoder.status());
  return world.SetVelocity(command.id(), linear, angular);
}

absl::Status SetIgnored(const v1::BodyPair& pair, bool ignored, World& world) {
  return world.SetPairIgnored(pair.body_a(), pair.body_b(), ignored);
}

absl::Status Optimize(const v1::OptimizeMass& command, World& world) {
  TAUT_ASSIGN_OR_RETURN(options, Decode<MassOptimization>(command));
  return world.OptimizeMass(options);
}

absl::Status Optimize(const v1::OptimizeInertia& command, World& world) {
  TAUT_ASSIGN_OR_RETURN(options, Decode<InertiaOptimization>(command));
  return world.OptimizeInertia(options);
}

absl::Status Project(const v1::ProjectGroup& command, World& world) {
  return world.Project(command.id(), DecodeEnum(command.projection(), Projection::kPlain));
}

absl::Status Dispatch(const v1::Command& command, const CommandContext& context, IdList& created) {
  World& world = context.world;
  const auto create = [&](const auto& object) {
    const absl::StatusOr<uint32_t> id = Create(object, context);
    if (id.ok()) created.Add(*id);
    return id.status();
  };
  switch (command.kind_case()) {
    case v1::Command::kCreateShape:
      return create(command.create_shape());
    case v1::Command::kUpdateShape:
      return Update(command.update_shape(), context);
    case v1::Command::kDeleteShape:
      TAUT_RETURN_IF_ERROR(context.prefabs.CheckShapeIsFree(command.delete_shape().id()));
      return world.DeleteShape(command.delete_shape().id());
    case v1::Command::kCreateBody:
      return create(command.create_body());
    case v1::Command::kUpdateBody:
      return Update(command.update_body(), world);
    case v1::Command::kDeleteBody:
      context.prefabs.BodyDeleted(command.delete_body().id());
      return world.DeleteBody(command.delete_body().id());
    case v1::Command::kCreateConstraint:
      return create(command.create_constraint());
    case v1::Command::kUpdateConstraint:
      return Update(command.update_constraint(), world);
    case v1::Command::kDeleteConstraint:
      return world.DeleteConstraint(command.delete_constraint().id());
    case v1::Command::kCreateGroup:
      return create(command.create_group());
    case v1::Command::kUpdateGroup:
      return Update(command.update_group(), world);
    case v1::Command::kDeleteGroup:
      context.prefabs.GroupDeleted(command.delete_group().id());
      return world.DeleteGroup(command.delete_group().id());
    case v1::Command::kApplyForce:
      return ApplyLoad(command.apply_force(), world, &World::ApplyForce);
    case v1::Command::kApplyImpulse:
      return ApplyLoad(command.apply_impulse(), world, &World::ApplyImpulse);
    case v1::Command::kTeleport:
      return SetPose(command.teleport(), world, &World::Teleport);
    case v1::Command::kSetVelocity:
      return SetVelocity(command.set_velocity(), world);
    case v1::Command::kSetKinematicTarget:
      return SetPose(command.set_kinematic_target(), world, &World::SetKinematicTarget);
    case v1::Command::kWakeBody:
      return world.Wake(command.wake_body().id());
    case v1::Command::kIgnorePair:
      return SetIgnored(command.ignore_pair(), true, world);
    case v1::Command::kUnignorePair:
      return SetIgnored(command.unignore_pair(), false, world);
    case v1::Command::kUpdateSettings:
      return Update(command.update_settings(), world);
    case v1::Command::kClear:
      context.prefabs.Clear();
      world.Clear();
      return absl::OkStatus();
    case v1::Command::kOptimizeMass:
      return Optimize(command.optimize_mass(), world);
    case v1::Command::kOptimizeInertia:
      return Optimize(command.optimize_inertia(), world);
    case v1::Command::kProjectGroup:
      return Project(command.project_group(), world);
    case v1::Command::kSetPoses:
      return SetPoses(command.set_poses(), world);
    case v1::Command::kSetVelocities:
      return SetVelocities(command.set_velocities(), world);
    case v1::Command::kApplyImpulses:
      return ApplyImpulses(command.apply_impulses(), world);
    case v1::Command::kApplyRadialImpulse:
      return ApplyRadialImpulse(command.apply_radial_impulse(), world);
    case v1::Command::kSetCharacterInput:
      return SetCharacterInput(command.set_character_input(), world);
    case v1::Command::kSetVehicleInput:
      return SetVehicleInput(command.set_vehicle_input(), world);
    case v1::Command::kSetServoTargets:
      return SetServoTargets(command.set_servo_targets(), world);
    case v1::Command::kShedChildren:
      return ShedChildren(command.shed_children(), world);
    case v1::Command::kPatchHeights:
      return PatchHeights(command.patch_heights(), world);
    case v1::Command::kCreatePrefab:
      return create(command.create_prefab());
    case v1::Command::kDeletePrefab:
      return DeletePrefab(command.delete_prefab().id(), context);
    case v1::Command::kSpawn:
      return Create(command.spawn(), context).status();
    case v1::Command::kDeleteInstance:
      return DeleteInstance(command.delete_instance().id(), context);
    case v1::Command::KIND_NOT_SET:
      break;
  }
  return FieldError("kind", "the command is empty");
}

template <typename Object>
absl::Status CreateAll(absl::string_view field,
                       const google::protobuf::RepeatedPtrField<Object>& objects,
                       const CommandContext& context) {
  for (int i = 0; i < objects.size(); ++i) {
    TAUT_RETURN_IF_ERROR(Poll(context.request.interrupt));
    TAUT_RETURN_IF_ERROR(Within(field, i, Create(objects[i], context).status()));
  }
  return absl::OkStatus();
}

template <typename Command>
absl::Status OptimizeAll(absl::string_view field,
                         const google::protobuf::RepeatedPtrField<Command>& commands,
                         const CommandContext& context) {
  constexpr size_t kMaxCommands = 1 << 18;  // as in the batches of a request
  TAUT_RETURN_IF_ERROR(CheckCount(field, commands.size(), kMaxCommands, "commands"));
  for (int i = 0; i < commands.size(); ++i) {
    TAUT_RETURN_IF_ERROR(Poll(context.request.interrupt));
    TAUT_RETURN_IF_ERROR(Within(field, i, Optimize(commands[i], context.world)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunCommand(const v1::Command& command, const CommandContext& context,
                        IdList& created) {
  absl::Status status = Dispatch(command, context, created);
  if (status.ok() || command.kind_case() == v1::Command::KIND_NOT_SET) return status;
  return Within(v1::Command::descriptor()->FindFieldByNumber(command.kind_case())->name(), status);
}

absl::Status SetSettings(const v1::WorldSettings& settings, World& world) {
  TAUT_ASSIGN_OR_RETURN(decoded, DecodeSettings(settings));
  return world.SetSettings(decoded);
}

absl::StatusOr<World> BuildWorld(const v1::Scene& scene, std::optional<SimdLevel> simd,
                                 Prefabs& prefabs, RequestScope& request) {
  const absl::StatusOr<WorldSettings> settings = DecodeSettings(scene.settings());
  absl::StatusOr<World> world = settings.ok() ? World::Create(*settings, simd) : settings.status();
  TAUT_RETURN_IF_ERROR(Within("settings", world.status()));
  ReserveObjects(*world, scene.bodies_size(), scene.constraints_size());
  const CommandContext context{*world, prefabs, request};
  TAUT_RETURN_IF_ERROR(CreateAll("shapes", scene.shapes(), context));
  TAUT_RETURN_IF_ERROR(CreateAll("groups", scene.groups(), context));
  TAUT_RETURN_IF_ERROR(CreateAll("bodies", scene.bodies(), context));
  TAUT_RETURN_IF_ERROR(CreateAll("prefabs", scene.prefabs(), context));
  TAUT_RETURN_IF_ERROR(CreateAll("spawns", scene.spawns(), context));
  TAUT_RETURN_IF_ERROR(CreateAll("constraints", scene.constraints(), context));
  for (int i = 0; i < scene.ignored_pairs_size(); ++i) {
    TAUT_RETURN_IF_ERROR(
        Within("ignored_pairs", i, SetIgnored(scene.ignored_pairs(i), true, *world)));
  }
  TAUT_RETURN_IF_ERROR(OptimizeAll("optimize_mass", scene.optimize_mass(), context));
  TAUT_RETURN_IF_ERROR(OptimizeAll("optimize_inertia", scene.optimize_inertia(), context));
  return world;
}

}  // namespace taut::simulation
