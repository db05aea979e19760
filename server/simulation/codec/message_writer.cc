#include "server/simulation/codec/message_writer.h"

#include "server/simulation/codec/encode_values.h"
#include "taut/v1/body.pb.h"

namespace taut::simulation {

void MessageWriter::Write(const ConstraintDef& value) {
  MessageWriter(message_, /*omit_empty=*/true).WriteFields(value);
}

// By hand, since every tick reports each character that moves.
void MessageWriter::Write(const CharacterState& value) {
  static_assert(kMemberCount<CharacterState> == 7);
  auto& state = DownCast<v1::CharacterState>(message_);
  state.set_id(value.id);
  state.set_footing(static_cast<v1::Footing>(EncodeEnum(value.footing)));
  state.set_crouched(value.crouched);
  if (value.footing == Footing::kAirborne) return;
  state.set_ground(value.ground);
  state.set_ground_material(value.ground_material);
  Set(value.ground_normal, state.mutable_ground_normal());
  Set(value.ground_velocity, state.mutable_ground_velocity());
}

void MessageWriter::Write(const Vec3& value) { Set(value, &DownCast<v1::Vec3>(message_)); }

void MessageWriter::Write(const Position& value) { Set(value, &DownCast<v1::Vec3>(message_)); }

void MessageWriter::Write(const Quat& value) { Set(value, &DownCast<v1::Quat>(message_)); }

void MessageWriter::Write(const Symmetric3& value) { Set(value, &DownCast<v1::Inertia>(message_)); }

void MessageWriter::Write(const std::pair<BodyId, BodyId>& value) {
  auto& pair = DownCast<v1::BodyPair>(message_);
  pair.set_body_a(value.first);
  pair.set_body_b(value.second);
}

// An absent rotation is the identity, so one that is all zero must stay.
void MessageWriter::ClearIfEmpty(ProtoField field) {
  const google::protobuf::Descriptor* type = field->message_type();
  if (type == nullptr || type == v1::Quat::descriptor() || field->is_repeated()) return;
  if (reflection_.GetMessage(message_, field).ByteSizeLong() == 0)
    reflection_.ClearField(&message_, field);
}

}  // namespace taut::simulation
