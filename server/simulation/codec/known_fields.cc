#include "server/simulation/codec/known_fields.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "google/protobuf/unknown_field_set.h"
#include "server/base/errors.h"

namespace taut::simulation {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

namespace {

// `index` is ignored unless the field is repeated.
absl::Status CheckValue(const Message& message, const FieldDescriptor* field, int index,
                        std::initializer_list<const Descriptor*> checked_later) {
  const Reflection& reflection = *message.GetReflection();
  const bool repeated = field->is_repeated();
  if (field->message_type() != nullptr) {
    return CheckKnownFields(repeated ? reflection.GetRepeatedMessage(message, field, index)
                                     : reflection.GetMessage(message, field),
                            checked_later);
  }
  const int number = repeated ? reflection.GetRepeatedEnumValue(message, field, index)
                              : reflection.GetEnumValue(message, field);
  if (field->enum_type()->FindValueByNumber(number) != nullptr) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(number, " is not a ", field->enum_type()->name(), " that this server knows"));
}

}  // namespace

absl::Status CheckKnownFields(const Message& message,
                              std::initializer_list<const Descriptor*> checked_later) {
  const Reflection& reflection = *message.GetReflection();
  if (const auto& unknown = reflection.GetUnknownFields(message); !unknown.empty()) {
    return absl::InvalidArgumentError(absl::StrCat("field number ", unknown.field(0).number(),
                                                   " of ", message.GetDescriptor()->full_name(),
                                                   " is unknown to this server"));
  }
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr && field->enum_type() == nullptr) continue;
    if (std::count(checked_later.begin(), checked_later.end(), field->message_type()) > 0) continue;
    if (!field->is_repeated()) {
      TAUT_RETURN_IF_ERROR(Within(field->name(), CheckValue(message, field, 0, checked_later)));
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      TAUT_RETURN_IF_ERROR(Within(field->name(), i, CheckValue(message, field, i, checked_later)));
    }
  }
  return absl::OkStatus();
}

}  // namespace taut::simulation
