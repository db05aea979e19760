// Fills a message from its struct, by walking the struct's field list. See taut/fields.h.
#ifndef TAUT_SERVER_SIMULATION_CODEC_MESSAGE_WRITER_H_
#define TAUT_SERVER_SIMULATION_CODEC_MESSAGE_WRITER_H_

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "google/protobuf/message.h"
#include "server/simulation/codec/field_table.h"
#include "server/simulation/codec/numbers.h"
#include "taut/character.h"
#include "taut/constraint.h"
#include "taut/embed/hash.h"

namespace taut::simulation {

// Reading the result gives the same bits back.
class MessageWriter {
 public:
  explicit MessageWriter(google::protobuf::Message& message, bool omit_empty = false)
      : message_(message), omit_empty_(omit_empty) {}

  template <HasFields T>
  void Write(const T& value) {
    WriteFields(value);
  }
  // As one field of the message's oneof.
  template <typename... Kinds>
  void Write(const std::variant<Kinds...>& value) {
    std::visit([this](const auto& kind) { this->WriteKind(kind); }, value);
  }
  template <HasFields Kind>
  void WriteKind(const Kind& kind) {
    WriteField(FindField(message_, Kind::kName), kind);
  }
  void WriteKind(std::monostate /*none*/) {}

  // Leaves out each message that would be empty, at any depth.
  void Write(const ConstraintDef& value);
  // Leaves out the ground while it is airborne.
  void Write(const CharacterState& value);
  void Write(const Vec3& value);
  void Write(const Position& value);
  void Write(const Quat& value);
  void Write(const Symmetric3& value);
  void Write(const std::pair<BodyId, BodyId>& value);

 private:
  template <typename T>
  void WriteFields(const T& value) {
    auto next = FieldTable<T>(message_).begin();
    ForEachField<T>([&](const char*, auto member, const FieldTraits& traits) {
      const ProtoField field = *next++;
      using Member = std::remove_cvref_t<decltype(value.*member)>;
      if constexpr (std::is_scalar_v<Member> || std::is_same_v<Member, Vec3>) {
        // By their bits, so that a negative zero comes back.
        if (traits.omit_if_default &&
            Hasher(0).Add(value.*member).value() == Hasher(0).Add(kDefaults<T>.*member).value())
          return;
      }
      WriteMember(field, traits, value.*member);
    });
  }

  template <typename Member>
  void WriteMember(ProtoField field, const FieldTraits& traits, const Member& member) {
    if constexpr (kCanFlatten<Member>) {
      if (traits.flattened) Write(member);
    }
    if (field == nullptr) return;
    WriteField(field, member);
    if (omit_empty_ || traits.omit_if_empty) ClearIfEmpty(field);
  }
  // One that is present stays, even if it is empty: an empty limit is a lock.
  template <typename Value>
  void WriteMember(ProtoField field, const FieldTraits& /*traits*/,
                   const std::optional<Value>& value) {
    if (value) WriteField(field, *value);
  }

  template <typename Value>
  void WriteMember(ProtoField field, const FieldTraits& /*traits*/,
                   const std::shared_ptr<const Value>& value) {
    if (value) WriteField(field, *value);
  }

  template <typename Member>
  void WriteField(ProtoField field, const Member& member) {
    if constexpr (std::is_enum_v<Member>) {
      reflection_.SetEnumValue(&message_, field, EncodeEnum(member));
    } else {
      MessageWriter(*reflection_.MutableMessage(&message_, field), omit_empty_).Write(member);
    }
  }
  template <typename Item>
  void WriteField(ProtoField field, const std::vector<Item>& items) {
    for (const Item& item : items)
      MessageWriter(*reflection_.AddMessage(&message_, field), omit_empty_).Write(item);
  }
  void WriteField(ProtoField field, const std::vector<float>& items) {
    for (const float item : items) reflection_.AddDouble(&message_, field, ShortestDouble(item));
  }
  void WriteField(ProtoField field, const std::vector<uint32_t>& items) {
    for (const uint32_t item : items) reflection_.AddUInt32(&message_, field, item);
  }
  void WriteField(ProtoField field, bool value) { reflection_.SetBool(&message_, field, value); }
  void WriteField(ProtoField field, int value) { reflection_.SetInt32(&message_, field, value); }
  void WriteField(ProtoField field, uint32_t value) {
    reflection_.SetUInt32(&message_, field, value);
  }
  void WriteField(ProtoField field, uint64_t value) {
    reflection_.SetUInt64(&message_, field, value);
  }
  void WriteField(ProtoField field, double value) {
    reflection_.SetDouble(&message_, field, value);
  }
  void WriteField(ProtoField field, float value) { WriteField(field, ShortestDouble(value)); }
  void WriteField(ProtoField field, const std::string& value) {
    reflection_.SetString(&message_, field, value);
  }

  void ClearIfEmpty(ProtoField field);

  google::protobuf::Message& message_;
  const google::protobuf::Reflection& reflection_ = *message_.GetReflection();
  bool omit_empty_;
};

template <typename Message, typename T>
Message EncodeAs(const T& value) {
  Message message;
  MessageWriter(message).Write(value);
  return message;
}

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_MESSAGE_WRITER_H_
