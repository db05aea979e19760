#include "server/simulation/codec/known_fields.h"

#include <algorithm>
#include <map>
#include <mutex>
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

using CheckedLater = std::initializer_list<const Descriptor*>;

// The fields of one type that can hold something unknown. Listing a message's fields would look at
// all of them.
struct Outline {
  struct Field {
    const FieldDescriptor* field;
    const Outline* inner;  // null for an enum
  };

  const Reflection* reflection = nullptr;
  std::vector<Field> fields;  // those that are in no oneof
  std::vector<const google::protobuf::OneofDescriptor*> oneofs;
  std::vector<Field> by_index;  // `field` is null where there is nothing to check
};

// A type may contain itself.
const Outline& BuildOutline(const Descriptor* type, std::map<const Descriptor*, Outline>& all) {
  const auto [entry, added] = all.try_emplace(type);
  Outline& outline = entry->second;
  if (!added) return outline;
  outline.reflection =
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->GetReflection();
  outline.by_index.resize(type->field_count());
  for (int i = 0; i < type->field_count(); ++i) {
    const FieldDescriptor* field = type->field(i);
    const Descriptor* inner = field->message_type();
    if (inner == nullptr && field->enum_type() == nullptr) continue;
    outline.by_index[i] = {field, inner == nullptr ? nullptr : &BuildOutline(inner, all)};
    if (field->real_containing_oneof() == nullptr) outline.fields.push_back(outline.by_index[i]);
  }
  for (int i = 0; i < type->real_oneof_decl_count(); ++i)
    outline.oneofs.push_back(type->oneof_decl(i));
  return outline;
}

const Outline& OutlineOf(const Descriptor* type) {
  static auto& all = *new std::map<const Descriptor*, Outline>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return BuildOutline(type, all);
}

absl::Status CheckOutlined(const Message& message, const Outline& outline, CheckedLater later);

absl::Status CheckKnownEnum(const FieldDescriptor* field, int number) {
  if (field->enum_type()->FindValueByNumber(number) != nullptr) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(number, " is not a ", field->enum_type()->name(), " that this server knows"));
}

// One that is not repeated must be present.
absl::Status CheckOutlinedField(const Message& message, const Reflection& reflection,
                                const Outline::Field& entry, CheckedLater later) {
  const auto [field, inner] = entry;
  if (later.size() > 0 && std::ranges::count(later, field->message_type()) > 0)
    return absl::OkStatus();
  if (!field->is_repeated()) {
    return Within(field->name(),
                  inner != nullptr
                      ? CheckOutlined(reflection.GetMessage(message, field), *inner, later)
                      : CheckKnownEnum(field, reflection.GetEnumValue(message, field)));
  }
  for (int i = 0, size = reflection.FieldSize(message, field); i < size; ++i) {
    TAUT_RETURN_IF_ERROR(
        Within(field->name(), i,
               inner != nullptr
                   ? CheckOutlined(reflection.GetRepeatedMessage(message, field, i), *inner, later)
                   : CheckKnownEnum(field, reflection.GetRepeatedEnumValue(message, field, i))));
  }
  return absl::OkStatus();
}

absl::Status CheckOutlined(const Message& message, const Outline& outline, CheckedLater later) {
  const Reflection& reflection = *outline.reflection;
  if (const auto& unknown = reflection.GetUnknownFields(message); !unknown.empty()) {
    return absl::InvalidArgumentError(absl::StrCat("field number ", unknown.field(0).number(),
                                                   " of ", message.GetDescriptor()->full_name(),
                                                   " is unknown to this server"));
  }
  for (const Outline::Field& entry : outline.fields) {
    if (entry.field->is_repeated() || reflection.HasField(message, entry.field))
      TAUT_RETURN_IF_ERROR(CheckOutlinedField(message, reflection, entry, later));
  }
  for (const auto* oneof : outline.oneofs) {
    const FieldDescriptor* field = reflection.GetOneofFieldDescriptor(message, oneof);
    if (field != nullptr && outline.by_index[field->index()].field != nullptr)
      TAUT_RETURN_IF_ERROR(
          CheckOutlinedField(message, reflection, outline.by_index[field->index()], later));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckKnownFields(const Message& message,
                              std::initializer_list<const Descriptor*> checked_later) {
  return CheckOutlined(message, OutlineOf(message.GetDescriptor()), checked_later);
}

}  // namespace taut::simulation
