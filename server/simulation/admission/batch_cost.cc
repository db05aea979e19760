#include "server/simulation/admission/batch_cost.h"

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/commands/undo_log.h"

namespace taut::simulation {
namespace {

// A new kind of command counts as growing until it is listed here.
bool MayGrowWorld(const v1::Command& command) {
  switch (command.kind_case()) {
    case v1::Command::kApplyForce:
    case v1::Command::kApplyImpulse:
    case v1::Command::kApplyRadialImpulse:
    case v1::Command::kApplyImpulses:
    case v1::Command::kSetVelocity:
    case v1::Command::kSetVelocities:
    case v1::Command::kSetKinematicTarget:
    case v1::Command::kSetCharacterInput:
    case v1::Command::kSetVehicleInput:
    case v1::Command::kSetServoTargets:
    case v1::Command::kWakeBody:
    case v1::Command::kIgnorePair:
    case v1::Command::kDeleteShape:
    case v1::Command::kDeleteBody:
    case v1::Command::kDeleteConstraint:
    case v1::Command::kDeleteGroup:
    case v1::Command::kDeletePrefab:
    case v1::Command::kDeleteInstance:
    case v1::Command::kClear:
      return false;
    default:
      return true;
  }
}

}  // namespace

BatchCost BatchCost::Of(const v1::Batch& batch) {
  BatchCost cost;
  cost.commands = batch.commands_size();
  for (const v1::Command& command : batch.commands()) {
    if (command.has_project_group()) ++cost.projections;
    if (command.has_apply_radial_impulse()) ++cost.radial_impulses;
    cost.poses += command.set_poses().ids_size() + command.set_servo_targets().ids_size() +
                  command.set_velocities().ids_size() + command.apply_impulses().ids_size();
    if (MayTouchEveryBody(command)) ++cost.whole_world;
    if (MayGrowWorld(command)) ++cost.growing;
  }
  return cost;
}

BatchCost& BatchCost::Add(const BatchCost& other, int sign) {
  for (const auto count :
       {&BatchCost::commands, &BatchCost::projections, &BatchCost::radial_impulses,
        &BatchCost::poses, &BatchCost::whole_world, &BatchCost::growing}) {
    this->*count += sign * other.*count;
  }
  return *this;
}

absl::Status BatchCost::Check(absl::string_view field, size_t max_commands,
                              absl::string_view where) const {
  const auto check = [&](size_t count, size_t limit, const char* things, const char* flag = "") {
    if (count <= limit) return absl::OkStatus();
    return CheckCount(field, count, limit, absl::StrCat(things, where), flag);
  };
  TAUT_RETURN_IF_ERROR(check(commands, max_commands, "commands", "max-commands"));
  TAUT_RETURN_IF_ERROR(check(projections, kMaxProjections, "projections"));
  TAUT_RETURN_IF_ERROR(check(radial_impulses, kMaxRadialImpulses, "radial impulses"));
  return check(poses, kMaxPoses, "poses, velocities, impulses and servo targets");
}

absl::Status BatchCost::CheckRequest(size_t max_commands) const {
  return Check("batches", max_commands, "");
}

absl::Status BatchCost::CheckTick(size_t max_commands) const {
  TAUT_RETURN_IF_ERROR(Check("tick", max_commands, " stamped for one tick"));
  return CheckCount("tick", whole_world, kMaxStampedWholeWorld,
                    "updates of shapes or settings, optimisations and clears stamped for one tick");
}

}  // namespace taut::simulation
