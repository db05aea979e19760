// Moving and pushing bodies.
#include <limits>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "solver/characters/definition.h"
#include "solver/rows/locks.h"
#include "solver/world/blast.h"
#include "solver/world/body_checks.h"
#include "solver/world/body_definition.h"
#include "solver/world/ids.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"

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
  return {body.inverse_mass * body.locks.FreeShift(impulse.linear),
          SpinFrom(impulse.angular, body, motion.rotation)};
}

Wrench VelocityAfter(const Wrench& impulse, const Body& body, const BodyMotion& motion) {
  const Wrench change = ResponseTo(impulse, body, motion);
  return {motion.linear_velocity + change.linear, motion.angular_velocity + change.angular};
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

void GiveVelocity(State& state, uint32_t slot, const Wrench& velocity) {
  BodyMotion& motion = state.motions.Edit(slot);
  DropTarget(motion);
  motion.linear_velocity = velocity.linear;
  motion.angular_velocity = velocity.angular;
  ConcludeEdit(state, slot);
}

void Jump(State& state, uint32_t slot, const Position& position, const Quat& rotation) {
  DisturbSurroundings(state, slot);
  if (state.bodies[slot].activity == Activity::kSetAside) {
    state.bodies.Edit(slot).activity = Activity::kAsleep;
    UnlistJointsOf(state, slot);  // so that the bodies at their other ends take them up again
  }
  BodyMotion& motion = state.motions.Edit(slot);
  motion.rotation = UnitRotation(rotation);
  motion.center = position + Rotate(motion.rotation, state.bodies[slot].local_center);
  DropTarget(motion);
  LoseFooting(state, state.bodies[slot].id);
  state.displaced.Insert(slot);
  ConcludeEdit(state, slot);
}

absl::Status CheckOneEach(absl::string_view field, size_t count, size_t ids) {
  if (count == ids) return absl::OkStatus();
  return FieldError(field,
                    absl::StrCat("must have one item for each of the ", ids, " ids, not ", count));
}

// Making a name costs more than posing a body, so that waits for an error.
absl::Status CheckPoseItem(const State& state, size_t index, BodyId id, const Position& position,
                           const Quat& rotation) {
  const bool known = state.body_slots.Find(id) != kNone;
  if (known && CheckPose(state, position, rotation).ok()) return absl::OkStatus();
  const auto item = [&](const char* field) { return absl::StrCat(field, "[", index, "]"); };
  TAUT_RETURN_IF_ERROR(FindBody(state, item("ids"), id).status());
  TAUT_RETURN_IF_ERROR(CheckComponents(item("positions"), position, state.settings.max_distance));
  return CheckRotation(item("rotations"), rotation);
}

absl::Status CheckBlast(const RadialImpulse& blast) {
  constexpr double kFinite = std::numeric_limits<float>::max();
  TAUT_RETURN_IF_ERROR(CheckComponents("center", blast.center, limits::kMaxDistance));
  TAUT_RETURN_IF_ERROR(CheckRange("radius", blast.radius, limits::kMinLength, limits::kMaxLength));
  TAUT_RETURN_IF_ERROR(CheckRange("impulse", blast.impulse, -kFinite, kFinite));
  TAUT_RETURN_IF_ERROR(CheckRange("speed", blast.speed, -limits::kMaxSpeed, limits::kMaxSpeed));
  return CheckRange("falloff", blast.falloff, 0, 1);
}

}  // namespace

absl::Status World::Teleport(BodyId id, const Position& position, const Quat& rotation) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindBody(state, "id", id));
  TAUT_RETURN_IF_ERROR(CheckPose(state, position, rotation));
  Jump(state, slot, position, rotation);
  return absl::OkStatus();
}

absl::Status World::SetPoses(std::span<const BodyId> ids, std::span<const Position> positions,
                             std::span<const Quat> rotations) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  if (ids.size() > limits::kMaxBodies) {
    return FieldError("ids", absl::StrCat("must have at most ", limits::kMaxBodies, " items"));
  }
  TAUT_RETURN_IF_ERROR(CheckOneEach("positions", positions.size(), ids.size()));
  TAUT_RETURN_IF_ERROR(CheckOneEach("rotations", rotations.size(), ids.size()));
  for (size_t i = 0; i < ids.size(); ++i) {
    TAUT_RETURN_IF_ERROR(CheckPoseItem(state, i, ids[i], positions[i], rotations[i]));
  }
  for (size_t i = 0; i < ids.size(); ++i) {
    Jump(state, state.body_slots.Find(ids[i]), positions[i], rotations[i]);
  }
  return absl::OkStatus();
}

absl::Status World::SetVelocity(BodyId id, const Vec3& linear_velocity,
                                const Vec3& angular_velocity) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindPresentBody(state, id));
  TAUT_RETURN_IF_ERROR(CheckVelocity(state.bodies[slot].motion, linear_velocity, angular_velocity));
  GiveVelocity(state, slot, {linear_velocity, angular_velocity});
  return absl::OkStatus();
}

absl::Status World::Wake(BodyId id) {
  TAUT_ASSIGN_OR_RETURN(slot, FindPresentBody(impl_->state, id));
  WakeBody(impl_->state, slot);
  return absl::OkStatus();
}

absl::Status World::ApplyForce(BodyId id, const Load& load) {
  const StandardFloatEnvironment environment;
  constexpr LoadFields kFields = {"force", "torque"};
  State& state = impl_->state;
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
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindPresentBody(state, id, Motion::kDynamic));
  const BodyMotion& motion = state.motions[slot];
  TAUT_ASSIGN_OR_RETURN(impulse, AboutCenter(motion, load, kFields));
  const Wrench velocity = VelocityAfter(impulse, state.bodies[slot], motion);
  TAUT_RETURN_IF_ERROR(CheckSpeeds(velocity, load, kFields));
  return SetVelocity(id, velocity.linear, velocity.angular);
}

absl::Status World::ApplyRadialImpulse(const RadialImpulse& blast) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_RETURN_IF_ERROR(CheckBlast(blast));
  std::vector<std::pair<uint32_t, Wrench>> velocities;
  for (const auto& [slot, impulse, arm] : FindBlastImpulses(state, GetTreeQuery(simd()), blast)) {
    const Body& body = state.bodies[slot];
    const Wrench velocity =
        VelocityAfter({impulse, Cross(arm, impulse)}, body, state.motions[slot]);
    if (!(Length(velocity.linear) <= limits::kMaxSpeed &&
          Length(velocity.angular) <= limits::kMaxSpin)) {
      const bool by_impulse = std::fabs(blast.impulse) * body.inverse_mass > std::fabs(blast.speed);
      return FieldError(by_impulse ? "impulse" : "speed",
                        absl::StrCat("would take body ", body.id, " past the limit of ",
                                     limits::kMaxSpeed, " m/s or ", limits::kMaxSpin, " rad/s"));
    }
    velocities.emplace_back(slot, velocity);
  }
  for (const auto& [slot, velocity] : velocities) GiveVelocity(state, slot, velocity);
  return absl::OkStatus();
}

absl::Status World::SetKinematicTarget(BodyId id, const Position& position, const Quat& rotation) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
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
