// Fills a struct from its message, by walking the struct's field list. See taut/fields.h.
#ifndef TAUT_SERVER_SIMULATION_CODEC_MESSAGE_READER_H_
#define TAUT_SERVER_SIMULATION_CODEC_MESSAGE_READER_H_

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "server/base/errors.h"
#include "server/simulation/codec/field_table.h"
#include "server/simulation/codec/numbers.h"
#include "taut/constraint.h"

namespace taut::simulation {

// An absent field leaves its member as it is. Doubles are rounded to floats, and one that does not
// survive that is an error. Ranges are the solver's to check.
class MessageReader {
 public:
  explicit MessageReader(const google::protobuf::Message& message) : message_(message) {}

  // The first error, which names its field within the message.
  const absl::Status& status() const { return status_; }

  template <HasFields T>
  void Read(T& value) {
    ReadFields(value);
  }
  // From the message's oneof.
  template <typename... Kinds>
  void Read(std::variant<Kinds...>& value) {
    using First = std::variant_alternative_t<0, std::variant<Kinds...>>;
    using Last = std::variant_alternative_t<sizeof...(Kinds) - 1, std::variant<Kinds...>>;
    const auto& oneof = *FindField(message_, Last::kName)->containing_oneof();
    const ProtoField field = reflection_.GetOneofFieldDescriptor(message_, &oneof);
    if (field != nullptr && (ReadIfNamed<Kinds>(field, value) || ...)) return;
    if (!std::is_same_v<First, std::monostate>) FailWithoutKind(oneof);
  }
  void Read(ConstraintDef& value);  // out of line, so that its many kinds are compiled once
  void Read(Vec3& value);
  void Read(Position& value);
  void Read(Quat& value);
  void Read(Symmetric3& value);
  void Read(std::pair<BodyId, BodyId>& value);

 private:
  template <typename T>
  void ReadFields(T& value) {
    auto next = FieldTable<T>(message_).begin();
    ForEachField<T>([&](const char*, auto member, const FieldTraits& traits) {
      ReadMember(*next++, traits, value.*member);
    });
  }

  template <typename Member>
  void ReadMember(ProtoField field, const FieldTraits& traits, Member& member) {
    if constexpr (kCanFlatten<Member>) {
      if (traits.flattened && status_.ok()) Read(member);
    }
    if (field != nullptr && ShouldRead(field, traits)) ReadField(field, member);
  }

  template <typename Kind, typename Variant>
  bool ReadIfNamed(ProtoField field, Variant& value) {
    if constexpr (HasFields<Kind>) {
      if (field->name() != Kind::kName) return false;
      ReadField(field, value.template emplace<Kind>());
    }
    return HasFields<Kind>;
  }

  template <typename Member>
  void ReadField(ProtoField field, Member& member) {
    if constexpr (std::is_enum_v<Member>) {
      member = DecodeEnum(reflection_.GetEnumValue(message_, field), member);
    } else {
      MessageReader inner(reflection_.GetMessage(message_, field));
      inner.Read(member);
      if (!inner.status_.ok()) status_ = Within(field->name(), inner.status_);
    }
  }
  template <typename Item>
  void ReadField(ProtoField field, std::vector<Item>& items) {
    items.resize(reflection_.FieldSize(message_, field));
    for (size_t i = 0; i < items.size() && status_.ok(); ++i) {
      MessageReader inner(reflection_.GetRepeatedMessage(message_, field, i));
      inner.Read(items[i]);
      if (!inner.status_.ok()) status_ = Within(field->name(), i, inner.status_);
    }
  }
  template <typename Value>
  void ReadField(ProtoField field, std::optional<Value>& value) {
    ReadField(field, value.emplace());
  }
  template <typename Value>
  void ReadField(ProtoField field, std::shared_ptr<const Value>& value) {
    const auto made = std::make_shared<Value>();
    ReadField(field, *made);
    value = made;
  }
  void ReadField(ProtoField field, std::vector<float>& items);
  void ReadField(ProtoField field, std::vector<uint32_t>& items);
  void ReadField(ProtoField field, bool& value) { value = reflection_.GetBool(message_, field); }
  void ReadField(ProtoField field, int& value) { value = reflection_.GetInt32(message_, field); }
  void ReadField(ProtoField field, uint32_t& value) {
    value = reflection_.GetUInt32(message_, field);
  }
  void ReadField(ProtoField field, uint64_t& value) {
    value = reflection_.GetUInt64(message_, field);
  }
  void ReadField(ProtoField field, double& value) {
    value = reflection_.GetDouble(message_, field);
  }
  void ReadField(ProtoField field, float& value) {
    value = Round(field->name(), reflection_.GetDouble(message_, field));
  }
  void ReadField(ProtoField field, std::string& value) {
    value = reflection_.GetString(message_, field);
  }

  // False if the field is absent, or after an error.
  bool ShouldRead(ProtoField field, const FieldTraits& traits);
  void FailWithoutKind(const google::protobuf::OneofDescriptor& oneof);
  float Round(absl::string_view field, double value) { return RoundToFloat(field, value, status_); }

  const google::protobuf::Message& message_;
  const google::protobuf::Reflection& reflection_ = *message_.GetReflection();
  absl::Status status_;
};

// `value` gives the defaults.
template <typename T>
absl::StatusOr<T> Decode(const google::protobuf::Message& message, T value = {}) {
  MessageReader reader(message);
  reader.Read(value);
  TAUT_RETURN_IF_ERROR(reader.status());
  return value;
}

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_MESSAGE_READER_H_
