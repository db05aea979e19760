#include "server/simulation/rollback/footprint.h"

#include <algorithm>
#include <cmath>

#include "taut/limits.h"

namespace taut::simulation {

Footprint::Footprint(const v1::Batch& batch) {
  commands_.reserve(batch.commands_size());
  for (const v1::Command& command : batch.commands()) {
    const auto first = static_cast<uint32_t>(names_.size());
    const Kind kind = Add(command);
    commands_.push_back({kind, first, static_cast<uint32_t>(names_.size())});
  }
}

Footprint::Kind Footprint::Add(IdSpace space, uint32_t id, Kind kind) {
  if (id != 0 || space == IdSpace::kNone) names_.push_back({id, space});
  return kind;
}

// Until the next tick, any edit may wake a body that was created asleep. An update that gives a
// body a fracture need not say what shape it has, and so how many ids the pieces may take.
Footprint::Kind Footprint::Add(const v1::Body& body, bool created) {
  Add(IdSpace::kGroup, body.group());
  Add(IdSpace::kBody, body.id());
  if (body.asleep() || (body.has_fracture() && !created)) return Kind::kAnything;
  if (body.has_fracture() || !created)
    fracture_edits_.push_back({body.id(), body.fracture().first_piece_id(), body.shape()});
  return body.id() == 0 ? Kind::kAssignsId : Kind::kPlaces;
}

Footprint::Kind Footprint::Add(const v1::ShedChildren& shedding) {
  fracture_edits_.push_back(
      {.body = shedding.id(), .shed = {shedding.children().begin(), shedding.children().end()}});
  return Add(IdSpace::kBody, shedding.id(), Kind::kPlaces);
}

Footprint::Kind Footprint::Add(const v1::Constraint& constraint) {
  for (const uint32_t body : {constraint.body_a(), constraint.body_b()}) {
    if (body != 0) names_.push_back({body, IdSpace::kBody, /*anchor=*/true});
  }
  Add(IdSpace::kGroup, constraint.group());
  return Add(IdSpace::kConstraint, constraint.id(),
             constraint.id() == 0 ? Kind::kAssignsId : Kind::kEdits);
}

Footprint::Kind Footprint::Add(const v1::BodyPair& pair) {
  Add(IdSpace::kBody, pair.body_a());
  return Add(IdSpace::kBody, pair.body_b());
}

Footprint::Kind Footprint::Add(const v1::RadialImpulse& blast) {
  const v1::Vec3& at = blast.center();
  const double size = std::abs(at.x()) + std::abs(at.y()) + std::abs(at.z()) + blast.radius();
  if (!(blast.radius() > 0 && size < 4 * limits::kMaxDistance))
    return Kind::kEdits;  // it will fail
  const Vec3 center = Position{at.x(), at.y(), at.z()} - Position{};
  constexpr double kRounding = 0x1p-20;
  blasts_.push_back(Grown({center, center}, static_cast<float>(blast.radius() + kRounding * size)));
  return Kind::kBlasts;
}

Footprint::Kind Footprint::Add(const v1::Command& command) {
  constexpr IdSpace kBody = IdSpace::kBody, kGroup = IdSpace::kGroup;
  switch (command.kind_case()) {
    case v1::Command::kCreateBody:
      return Add(command.create_body(), /*created=*/true);
    case v1::Command::kUpdateBody:
      return Add(command.update_body().body(), /*created=*/false);
    case v1::Command::kDeleteBody:
      return Add(kBody, command.delete_body().id(), Kind::kDeletes);
    case v1::Command::kShedChildren:
      return Add(command.shed_children());
    case v1::Command::kPatchHeights:
      return Add(kBody, command.patch_heights().id());
    case v1::Command::kCreateConstraint:
      return Add(command.create_constraint());
    case v1::Command::kUpdateConstraint:
      return Add(command.update_constraint().constraint());
    case v1::Command::kDeleteConstraint:
      return Add(IdSpace::kConstraint, command.delete_constraint().id());
    case v1::Command::kCreateGroup:
      return Add(kGroup, command.create_group().id(),
                 command.create_group().id() == 0 ? Kind::kAssignsId : Kind::kEdits);
    case v1::Command::kUpdateGroup:
      return Add(kGroup, command.update_group().group().id());
    case v1::Command::kDeleteGroup:
      return Add(kGroup, command.delete_group().id(), Kind::kDeletes);
    case v1::Command::kApplyForce:
      return Add(kBody, command.apply_force().id());
    case v1::Command::kApplyImpulse:
      return Add(kBody, command.apply_impulse().id());
    case v1::Command::kTeleport:
      return Add(kBody, command.teleport().id(), Kind::kPlaces);
    case v1::Command::kSetVelocity:
      return Add(kBody, command.set_velocity().id());
    case v1::Command::kSetKinematicTarget:
      return Add(kBody, command.set_kinematic_target().id());
    case v1::Command::kWakeBody:
      return Add(kBody, command.wake_body().id());
    case v1::Command::kIgnorePair:
      return Add(command.ignore_pair());
    case v1::Command::kUnignorePair:
      return Add(command.unignore_pair());
    case v1::Command::kSetPoses:
      for (const uint32_t id : command.set_poses().ids()) Add(kBody, id);
      return Kind::kPlaces;
    case v1::Command::kSetVelocities:
      for (const uint32_t id : command.set_velocities().ids()) Add(kBody, id);
      return Kind::kEdits;
    case v1::Command::kApplyImpulses:
      for (const uint32_t id : command.apply_impulses().ids()) Add(kBody, id);
      return Kind::kEdits;
    case v1::Command::kApplyRadialImpulse:
      return Add(command.apply_radial_impulse());
    case v1::Command::kSetCharacterInput:
      return Add(kBody, command.set_character_input().id());
    case v1::Command::kSetVehicleInput:
      return Add(kBody, command.set_vehicle_input().id());
    case v1::Command::kSetServoTargets:
      for (const uint32_t id : command.set_servo_targets().ids()) Add(IdSpace::kConstraint, id);
      return Kind::kEdits;
    case v1::Command::kSpawn:
      Add(IdSpace::kNone, command.spawn().prefab());
      return Add(IdSpace::kNone, command.spawn().id_base(), Kind::kSpawns);
    case v1::Command::kDeleteInstance:
      return Add(IdSpace::kNone, command.delete_instance().id(), Kind::kDeletesInstance);
    default:  // always right, so a new command needs a case only to be cheap
      return Kind::kAnything;
  }
}

}  // namespace taut::simulation
