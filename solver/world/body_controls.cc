// Moving and pushing bodies.
#include <limits>

#include "absl/strings/str_cat.h"
#include "solver/math/float_environment.h"
#include "solver/world/body_checks.h"
#include "solver/world/body_definition.h"
#include "solver/world/ids.h"
#include "solver/world/parts.h"

namespace taut {
namespace {

absl::StatusOr<uint32_t> FindPresentBody(const State& state, BodyId id,
                                         std::optional<Motion> motion = std::nullopt) {
  TAUT_ASSIGN_OR_RETURN(slot, FindBody(state, "id", id));
  const auto refuse = [&](const char* reason) {
    return FieldError("id", absl::StrCat("body ", id, reason),
                      absl::StatusCode::kFailedPrecondition);
  };
  const Body& body = state.bodies[slot];
  if (body.activity == Activity::kSetAside) return refuse(" is set aside; teleport it first");
  if (!motion || body.motion == *motion) return slot;
  return refuse(*motion == Motion::kDynamic ? " is not dynamic" : " is not kinematic");
}

absl::Status CheckResult(absl::string_view field, const Vec3& result, float limit,
                         const char* unit) {
  if (Length(result) <= limit) return absl::OkStatus();
  return FieldError(field,
                    absl::StrCat("would take the body past the limit of ", limit, " ", unit));
}

struct Wrench {
  Vec3 linear, angular;
};

struct LoadFields {
  absl::string_view linear, angular;
};

// The same load, acting at the centre of mass.
absl::StatusOr<Wrench> AboutCenter(const BodyMotion& motion, const Load& load, LoadFields fields) {
  constexpr double kFinite = std::numeric_limits<float>::max();
  TAUT_RETURN_IF_ERROR(CheckComponents(fields.linear, load.linear, kFinite));
  TAUT_RETURN_IF_ERROR(CheckComponents(fields.angular, load.angular, kFinite));
  if (!load.point) return Wrench{load.linear, load.angular};
  TAUT_RETURN_IF_ERROR(CheckComponents("point", *load.point, limits::kMaxDistance));
  return Wrench{load.linear, load.angular + Cross(*load.point - motion.center, load.linear)};
}

// The velocities that an impulse adds.
Wrench ResponseTo(const Wrench& impulse, const Body& body, const BodyMotion& motion) {
  const Quat axes = motion.rotation * body.principal_axes;
  return {body.inverse_mass * impulse.linear,
          Rotate(axes, Scale(body.inverse_moments, Unrotate(axes, impulse.angular)))};
}

absl::Status CheckSpeeds(const Wrench& velocity, const Load& load, LoadFields fields) {
  TAUT_RETURN_IF_ERROR(CheckResult(fields.linear, velocity.linear, limits::kMaxSpeed, "m/s"));
  const bool by_lever = load.point && load.angular == Vec3{};
  return CheckResult(by_lever ? "point" : fields.angular, velocity.angular, limits::kMaxSpin,
                     "rad/s");
}

void DropTarget(BodyMotion& motion) {
  if (motion.target != TargetPhase::kNone) motion.linear_velocity = motion.angular_velocity = {};
  motion.target = TargetPhase::kNone;
}

}  // namespace

absl::Status World::Teleport(BodyId id, const Position& position, const Quat& rotation) {
  const StandardFloatEnvironment environment;
  State& state = parts_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindBody(state, "id", id));
  TAUT_RETURN_IF_ERROR(CheckPose(state, position, rotation));
  DisturbSurroundings(state, slot);
  if (state.bodies[slot].activity == Activity::kSetAside) {
    state.bodies.Edit(slot).activity = Activity::kAsleep;
    UnlistJointsOf(state, slot);  // so that the bodies at their other ends take them up again
  }
  BodyMotion& motion = state.motions.Edit(slot);
  motion.rotation = UnitRotation(rotation);
  motion.center = position + Rotate(motion.rotation, state.bodies[slot].local_center);
  DropTarget(motion);
  state.displaced.Insert(slot);
  ConcludeEdit(state, slot);
  return absl::OkStatus();
}

absl::Status World::SetVelocity(BodyId id, const Vec3& linear_velocity,
                                const Vec3& angular_velocity) {
  const StandardFloatEnvironment environment;
  State& state = parts_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindPresentBody(state, id));
  TAUT_RETURN_IF_ERROR(CheckVelocity(state.bodies[slot].motion, linear_velocity, angular_velocity));
  BodyMotion& motion = state.motions.Edit(slot);
  DropTarget(motion);
  motion.linear_velocity = linear_velocity;
  motion.angular_velocity = angular_velocity;
  ConcludeEdit(state, slot);
  return absl::OkStatus();
}

absl::Status World::Wake(BodyId id) {
  TAUT_ASSIGN_OR_RETURN(slot, FindPresentBody(parts_->state, id));
  WakeBody(parts_->state, slot);
  return absl::OkStatus();
}

absl::Status World::ApplyForce(BodyId id, const Load& load) {
  const StandardFloatEnvironment environment;
  constexpr LoadFields kFields = {"force", "torque"};
  State& state = parts_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindPresentBody(state, id, Motion::kDynamic));
  const BodyMotion& motion = state.motions[slot];
  TAUT_ASSIGN_OR_RETURN(added, AboutCenter(motion, load, kFields));
  const Wrench total = {motion.force + added.linear, motion.torque + added.angular};
  const float seconds = state.tick_seconds();
  const Wrench impulse = {seconds * total.linear, seconds * total.angular};
  TAUT_RETURN_IF_ERROR(CheckSpeeds(ResponseTo(impulse, state.bodies[slot], motion), load, kFields));
  BodyMotion& edited = state.motions.Edit(slot);
  edited.force = total.linear;
  edited.torque = total.angular;
  WakeBody(state, slot);
  return absl::OkStatus();
}

absl::Status World::ApplyImpulse(BodyId id, const Load& load) {
  const StandardFloatEnvironment environment;
  constexpr LoadFields kFields = {"impulse", "angular_impulse"};
  State& state = parts_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindPresentBody(state, id, Motion::kDynamic));
  const BodyMotion& motion = state.motions[slot];
  TAUT_ASSIGN_OR_RETURN(impulse, AboutCenter(motion, load, kFields));
  const Wrench change = ResponseTo(impulse, state.bodies[slot], motion);
  const Wrench velocity = {motion.linear_velocity + change.linear,
                           motion.angular_velocity + change.angular};
  TAUT_RETURN_IF_ERROR(CheckSpeeds(velocity, load, kFields));
  return SetVelocity(id, velocity.linear, velocity.angular);
}

absl::Status World::SetKinematicTarget(BodyId id, const Position& position, const Quat& rotation) {
  const StandardFloatEnvironment environment;
  State& state = parts_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindPresentBody(state, id, Motion::kKinematic));
  TAUT_RETURN_IF_ERROR(CheckPose(state, position, rotation));
  const Body& body = state.bodies[slot];
  const BodyMotion& motion = state.motions[slot];
  BodyDetails details = state.details[slot];
  details.target_position = position;
  details.target_rotation = UnitRotation(rotation);
  const Vec3 shift = TargetCenter(body, details) - motion.center;
  TAUT_RETURN_IF_ERROR(
      CheckResult("position", (1 / state.tick_seconds()) * shift, limits::kMaxSpeed, "m/s"));
  // Saying again where it stands, as a game may on every tick, lets what rests on it sleep.
  if (!body.awake() && shift == Vec3{} && details.target_rotation == motion.rotation) {
    return absl::OkStatus();
  }
  state.details.Edit(slot) = details;
  state.motions.Edit(slot).target = TargetPhase::kPending;
  ConcludeEdit(state, slot);
  return absl::OkStatus();
}

}  // namespace taut
