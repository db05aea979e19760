#include "server/simulation/codec/message_writer.h"

#include "server/simulation/codec/encode_values.h"
#include "taut/v1/body.pb.h"

namespace taut::simulation {

void MessageWriter::Write(const ConstraintDef& value) {
  MessageWriter(message_, /*omit_empty=*/true).WriteFields(value);
}

void MessageWriter::Write(const CharacterState& value) {
  MessageWriter(message_, /*omit_empty=*/value.footing == Footing::kAirborne).WriteFields(value);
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
