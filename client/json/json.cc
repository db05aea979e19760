#include "client/json/json.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/simulation/codec/numbers.h"

namespace taut::client {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

Json RealToJson(double value) {
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return value;
}

// Counts are numbers. What may use all 64 bits is text, which every parser reads exactly.
Json WideToJson(const FieldDescriptor& field, uint64_t value) {
  const std::string& name = field.name();
  if (name == "hash") return Hex(value);
  if (absl::EndsWith(name, "tag") || name == "layers" || name == "mask" || name == "epoch" ||
      name == "sequence") {
    return absl::StrCat(value);
  }
  return value;
}

Json EnumToJson(const google::protobuf::EnumDescriptor& type, int number) {
  const google::protobuf::EnumValueDescriptor* value = type.FindValueByNumber(number);
  if (value == nullptr) return number;
  const absl::string_view prefix = absl::StripSuffix(type.value(0)->name(), "UNSPECIFIED");
  return absl::AsciiStrToLower(absl::StripPrefix(value->name(), prefix));
}

// `index` is ignored unless the field is a list.
Json ValueToJson(const Message& message, const FieldDescriptor& field, int index) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
#define TAUT_GET(Type)                                                        \
  (field.is_repeated() ? reflection.GetRepeated##Type(message, &field, index) \
                       : reflection.Get##Type(message, &field))
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return RealToJson(TAUT_GET(Double));
    case FieldDescriptor::CPPTYPE_FLOAT:
      return RealToJson(simulation::ShortestDouble(TAUT_GET(Float)));
    case FieldDescriptor::CPPTYPE_INT32:
      return TAUT_GET(Int32);
    case FieldDescriptor::CPPTYPE_INT64:
      return TAUT_GET(Int64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return TAUT_GET(UInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return WideToJson(field, TAUT_GET(UInt64));
    case FieldDescriptor::CPPTYPE_BOOL:
      return TAUT_GET(Bool);
    case FieldDescriptor::CPPTYPE_ENUM:
      return EnumToJson(*field.enum_type(), TAUT_GET(EnumValue));
    case FieldDescriptor::CPPTYPE_STRING:
      if (field.type() == FieldDescriptor::TYPE_BYTES) return absl::Base64Escape(TAUT_GET(String));
      return TAUT_GET(String);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      break;
  }
  return ToJson(TAUT_GET(Message));
#undef TAUT_GET
}

}  // namespace

Json ToJson(const Message& message) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  Json json = Json::object();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor& field = *message.GetDescriptor()->field(i);
    if (field.is_repeated()) {
      Json& list = json[field.name()] = Json::array();
      for (int index = 0; index < reflection.FieldSize(message, &field); ++index) {
        list.push_back(ValueToJson(message, field, index));
      }
    } else if (!field.has_presence() || reflection.HasField(message, &field)) {
      json[field.name()] = ValueToJson(message, field, 0);
    }
  }
  return json;
}

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string Hex(uint64_t hash) { return absl::StrCat(absl::Hex(hash, absl::kZeroPad16)); }

}  // namespace taut::client
