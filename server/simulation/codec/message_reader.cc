#include "server/simulation/codec/message_reader.h"

#include "absl/strings/str_cat.h"
#include "google/protobuf/reflection.h"
#include "taut/v1/body.pb.h"

namespace taut::simulation {

void MessageReader::Read(ConstraintDef& value) { ReadFields(value); }

void MessageReader::Read(Vec3& value) {
  const auto& v = DownCast<const v1::Vec3>(message_);
  value = {Round("x", v.x()), Round("y", v.y()), Round("z", v.z())};
}

void MessageReader::Read(Position& value) {
  const auto& p = DownCast<const v1::Vec3>(message_);
  value = {p.x(), p.y(), p.z()};
}

void MessageReader::Read(Quat& value) {
  const auto& q = DownCast<const v1::Quat>(message_);
  value = {Round("x", q.x()), Round("y", q.y()), Round("z", q.z()), Round("w", q.w())};
}

void MessageReader::Read(Symmetric3& value) {
  const auto& m = DownCast<const v1::Inertia>(message_);
  value = {Round("xx", m.xx()), Round("yy", m.yy()), Round("zz", m.zz()),
           Round("xy", m.xy()), Round("xz", m.xz()), Round("yz", m.yz())};
}

void MessageReader::Read(std::pair<BodyId, BodyId>& value) {
  const auto& pair = DownCast<const v1::BodyPair>(message_);
  value = {pair.body_a(), pair.body_b()};
}

void MessageReader::ReadField(ProtoField field, std::vector<float>& items) {
  items.clear();
  for (const double item : reflection_.GetRepeatedFieldRef<double>(message_, field))
    items.push_back(Round(absl::StrCat(field->name(), "[", items.size(), "]"), item));
}

void MessageReader::ReadField(ProtoField field, std::vector<uint32_t>& items) {
  items.clear();
  for (const uint32_t item : reflection_.GetRepeatedFieldRef<uint32_t>(message_, field))
    items.push_back(item);
}

bool MessageReader::ShouldRead(ProtoField field, const FieldTraits& traits) {
  if (!status_.ok()) return false;
  if (field->is_repeated()) {
    // An item can be far larger than its shortest message, so the count is checked first.
    status_ = CheckCount(field->name(), reflection_.FieldSize(message_, field), traits.max_items,
                         "items");
    return status_.ok();
  }
  // A plain number is always present, even as 0. An enum is absent when it is unspecified.
  const bool always_present = !field->has_presence() &&
                              field->cpp_type() != google::protobuf::FieldDescriptor::CPPTYPE_ENUM;
  return always_present || reflection_.HasField(message_, field);
}

void MessageReader::FailWithoutKind(const google::protobuf::OneofDescriptor& oneof) {
  std::string reason = "needs one of ";
  for (int i = 0; i < oneof.field_count(); ++i) {
    const char* separator = i + 1 < oneof.field_count() ? ", " : " and ";
    absl::StrAppend(&reason, i == 0 ? "" : separator, oneof.field(i)->name());
  }
  status_ = FieldError(oneof.name(), reason);
}

}  // namespace taut::simulation
