#include "server/simulation/codec/constraint_codec.h"

#include <cstdint>
#include <optional>
#include <variant>

#include "absl/strings/str_cat.h"
#include "server/simulation/codec/constraint_fields.h"
#include "server/simulation/codec/numbers.h"
#include "server/simulation/errors.h"

namespace taut::simulation {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;
using Field = const FieldDescriptor*;

// Takes a list of fields from one message, and keeps the first failure.
class Reader {
 public:
  explicit Reader(const Message& message) : message_(message) {}

  const absl::Status& status() const { return status_; }

  template <typename Member>
  void operator()(const char* name, Member&& member) {
    if (const Field field = FindPresent(name)) Read(field, member);
  }

 private:
  // A plain number is always present, so a Quat that leaves out `w` has 0 there.
  Field FindPresent(const char* name) const {
    if (!status_.ok()) return nullptr;
    const Field field = type_.FindFieldByName(name);
    return !field->has_presence() || reflection_.HasField(message_, field) ? field : nullptr;
  }

  void Read(Field field, bool& value) { value = reflection_.GetBool(message_, field); }
  void Read(Field field, int& value) { value = reflection_.GetInt32(message_, field); }
  void Read(Field field, uint32_t& value) { value = reflection_.GetUInt32(message_, field); }
  void Read(Field field, uint64_t& value) { value = reflection_.GetUInt64(message_, field); }
  void Read(Field field, double& value) { value = reflection_.GetDouble(message_, field); }

  void Read(Field field, float& value) {
    const double wide = reflection_.GetDouble(message_, field);
    if (const char* problem = FloatConversionError(wide)) {
      status_ = FieldError(field->name(), absl::StrCat(wide, " ", problem));
    } else {
      value = static_cast<float>(wide);
    }
  }

  template <typename Type>
  void Read(Field field, std::optional<Type>& value) {
    Read(field, value.emplace());
  }

  template <typename Type, typename Variant>
  void Read(Field field, Alternative<Type, Variant>& value) {
    Read(field, value.variant.template emplace<Type>());
  }

  template <typename Struct>
  void Read(Field field, Struct& value) {
    Reader inner(reflection_.GetMessage(message_, field));
    ListFields(value, inner);
    if (!inner.status_.ok()) status_ = Within(field->name(), inner.status_);
  }

  const Message& message_;
  const google::protobuf::Descriptor& type_ = *message_.GetDescriptor();
  const Reflection& reflection_ = *message_.GetReflection();
  absl::Status status_;
};

// Puts a list of fields in one message.
class Writer {
 public:
  explicit Writer(Message& message) : message_(&message) {}

  template <typename Type>
  void operator()(const char* name, std::optional<Type>& value) {
    if (value) Write(Find(name), *value);
  }

  template <typename Type, typename Variant>
  void operator()(const char* name, Alternative<Type, Variant> value) {
    if (Type* held = std::get_if<Type>(&value.variant)) Write(Find(name), *held);
  }

  template <typename Member>
  void operator()(const char* name, Member& member) {
    const Field field = Find(name);
    Write(field, member);
    ClearIfEmpty(field);
  }

 private:
  Field Find(const char* name) const { return type_.FindFieldByName(name); }

  // An absent rotation is the identity, so one that is all zero must stay.
  void ClearIfEmpty(Field field) {
    if (field->message_type() == nullptr || field->message_type() == v1::Quat::descriptor()) return;
    if (reflection_.GetMessage(*message_, field).ByteSizeLong() > 0) return;
    reflection_.ClearField(message_, field);
  }

  void Write(Field field, bool& value) { reflection_.SetBool(message_, field, value); }
  void Write(Field field, int& value) { reflection_.SetInt32(message_, field, value); }
  void Write(Field field, uint32_t& value) { reflection_.SetUInt32(message_, field, value); }
  void Write(Field field, uint64_t& value) { reflection_.SetUInt64(message_, field, value); }
  void Write(Field field, double& value) { reflection_.SetDouble(message_, field, value); }
  void Write(Field field, float& value) {
    reflection_.SetDouble(message_, field, ShortestDouble(value));
  }

  template <typename Struct>
  void Write(Field field, Struct& value) {
    Writer inner(*reflection_.MutableMessage(message_, field));
    ListFields(value, inner);
  }

  Message* message_;
  const google::protobuf::Descriptor& type_ = *message_->GetDescriptor();
  const Reflection& reflection_ = *message_->GetReflection();
};

}  // namespace

absl::Status ReadConstraint(const v1::Constraint& message, ConstraintDef& def) {
  if (message.kind_case() == v1::Constraint::KIND_NOT_SET) {
    return FieldError("kind", "needs one kind of constraint, such as ball_socket, hinge or weld");
  }
  Reader reader(message);
  ListFields(def, reader);
  return reader.status();
}

v1::Constraint WriteConstraint(ConstraintDef def) {
  v1::Constraint message;
  Writer writer(message);
  ListFields(def, writer);
  return message;
}

}  // namespace taut::simulation
