// How a struct's fields and enums correspond to those of its message.
#ifndef TAUT_SERVER_SIMULATION_CODEC_FIELD_TABLE_H_
#define TAUT_SERVER_SIMULATION_CODEC_FIELD_TABLE_H_

#include <variant>
#include <vector>

#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "taut/assert.h"
#include "taut/fields.h"

namespace taut::simulation {

using ProtoField = const google::protobuf::FieldDescriptor*;

inline ProtoField FindField(const google::protobuf::Message& message, const char* name) {
  const ProtoField field = message.GetDescriptor()->FindFieldByName(name);
  TAUT_ASSERT(field != nullptr);
  return field;
}

// The message's field for each field in T's list, or null if that is flattened or derived. They are
// looked up once, so T must always go with the same type of message.
template <HasFields T>
const std::vector<ProtoField>& FieldTable(const google::protobuf::Message& message) {
  static const google::protobuf::Descriptor* const kType = message.GetDescriptor();
  static const std::vector<ProtoField>* const kTable = [&] {
    auto* table = new std::vector<ProtoField>;
    ForEachField<T>([&](const char* name, auto, const FieldTraits& traits) {
      table->push_back(traits.flattened || traits.derived ? nullptr : FindField(message, name));
    });
    return table;
  }();
  TAUT_ASSERT(message.GetDescriptor() == kType);
  return *kTable;
}

template <typename T>
inline constexpr bool kCanFlatten = HasFields<T>;
template <typename... Kinds>
inline constexpr bool kCanFlatten<std::variant<Kinds...>> = true;

template <typename Generated>
Generated& DownCast(auto& message) {
  TAUT_ASSERT(message.GetDescriptor() == Generated::descriptor());
  return static_cast<Generated&>(message);
}

// An enum of the API has the values of the solver's in the same order, after UNSPECIFIED.
template <typename Enum>
constexpr int EncodeEnum(Enum value) {
  return static_cast<int>(value) + 1;
}
// `number` has been checked to be one that the API has.
template <typename Enum>
constexpr Enum DecodeEnum(int number, Enum if_unspecified) {
  return number == 0 ? if_unspecified : static_cast<Enum>(number - 1);
}

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_FIELD_TABLE_H_
