#include "server/simulation/codec/encode.h"

#include <string>

#include "server/simulation/codec/encode_values.h"
#include "server/simulation/codec/message_writer.h"
#include "taut/errors.h"

namespace taut::simulation {

// A new value goes last in both enums.
static_assert(EncodeEnum(Activity::kSetAside) == v1::Activity_MAX);
static_assert(EncodeEnum(EventKind::kChildShed) == v1::EventKind_MAX);
static_assert(EncodeEnum(Fallback::kNoSolution) == v1::Fallback_MAX);
static_assert(EncodeEnum(Footing::kSliding) == v1::Footing_MAX);
static_assert(EncodeEnum(GroupSolver::kAutomatic) == v1::Solver_MAX);
static_assert(EncodeEnum(Motion::kStatic) == v1::Motion_MAX);
static_assert(EncodeEnum(Presence::kQueryOnly) == v1::Presence_MAX);
static_assert(EncodeEnum(Projection::kShock) == v1::Projection_MAX);
static_assert(EncodeEnum(RaiseCause::kSinking) == v1::RaiseCause_MAX);

BodyDef DefinitionOf(const BodyInfo& info) {
  const BodyState& now = info.state;
  const bool asleep =
      now.activity == Activity::kAsleep && info.properties.motion == Motion::kDynamic;
  return {now.id,       info.properties,     now.position,
          now.rotation, now.linear_velocity, now.angular_velocity,
          asleep};
}

v1::Body Encode(BodyId id, const BodyProperties& properties) {
  auto body = EncodeAs<v1::Body>(properties);
  body.set_id(id);
  return body;
}

v1::BodyInfo Encode(const BodyInfo& info) {
  v1::BodyInfo result;
  MessageWriter(*result.mutable_body()).Write(DefinitionOf(info));
  MessageWriter(*result.mutable_mass_properties()).Write(info.mass);
  result.set_activity(Encode(info.state.activity));
  return result;
}

v1::VehicleState Encode(const VehicleState& state) { return EncodeAs<v1::VehicleState>(state); }

v1::CharacterState Encode(const CharacterState& state) {
  return EncodeAs<v1::CharacterState>(state);
}

v1::Constraint Encode(const ConstraintDef& def) { return EncodeAs<v1::Constraint>(def); }

v1::ConstraintState Encode(const ConstraintState& state) {
  return EncodeAs<v1::ConstraintState>(state);
}

v1::Group Encode(const GroupDef& def) { return EncodeAs<v1::Group>(def); }

v1::GroupState Encode(const GroupState& state) { return EncodeAs<v1::GroupState>(state); }

v1::RaisedRig Encode(const RaisedRig& rig) { return EncodeAs<v1::RaisedRig>(rig); }

v1::WorldSettings Encode(const WorldSettings& settings) {
  return EncodeAs<v1::WorldSettings>(settings);
}

v1::Activity Encode(Activity activity) { return static_cast<v1::Activity>(EncodeEnum(activity)); }

// By hand, since a tick may raise thousands.
v1::Event Encode(const Event& event) {
  static_assert(kMemberCount<Event> == 10 && kMemberCount<EventContact> == 8);
  v1::Event result;
  result.set_kind(static_cast<v1::EventKind>(EncodeEnum(event.kind)));
  result.set_id(event.id);
  result.set_tag(event.tag);
  result.set_tick(event.tick);
  if (event.kind == EventKind::kConstraintBroken) {
    Set(event.force, result.mutable_force());
    Set(event.torque, result.mutable_torque());
  }
  result.set_event_id(event.event_id);
  result.set_other_id(event.other_id);
  result.set_other_tag(event.other_tag);
  if (event.contact) {
    SetContactPoint(*event.contact, result.mutable_contact());
    result.mutable_contact()->set_speed(ShortestDouble(event.contact->speed));
    result.mutable_contact()->set_impulse(ShortestDouble(event.contact->impulse));
  }
  return result;
}

v1::Error Encode(const absl::Status& status) {
  v1::Error error;
  error.set_code(status.raw_code());
  error.set_message(static_cast<std::string>(status.message()));
  error.set_field(FieldOf(status));
  return error;
}

}  // namespace taut::simulation
