#include "server/scene_file/fields.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "server/scene_file/nearest_name.h"

namespace taut::scene_file {
namespace {

using google::protobuf::EnumDescriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

constexpr size_t kMaxQuotedBytes = 64;
constexpr double kLargestExactDouble = 0x1p53;

std::string Quoted(const std::string& text) {
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kMaxQuotedBytes)), "\"");
}

absl::Status Mismatch(absl::string_view wanted, const JsonScalar& value) {
  struct Show {
    std::string operator()(bool given) const { return given ? "true" : "false"; }
    std::string operator()(const std::string& given) const { return Quoted(given); }
    std::string operator()(int64_t given) const { return absl::StrCat(given); }
    std::string operator()(uint64_t given) const { return absl::StrCat(given); }
    std::string operator()(double given) const { return absl::StrCat(given); }
  };
  return absl::InvalidArgumentError(
      absl::StrCat("must be ", wanted, ", but is ", std::visit(Show(), value)));
}

// Protobuf's JSON form may put any number in quotes.
std::optional<double> ToReal(const JsonScalar& value) {
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* whole = std::get_if<uint64_t>(&value)) return *whole;
  if (const auto* whole = std::get_if<int64_t>(&value)) return *whole;
  const auto* text = std::get_if<std::string>(&value);
  double real = 0;
  if (text == nullptr || !absl::SimpleAtod(*text, &real) || std::isnan(real)) return std::nullopt;
  const bool overflowed = std::isinf(real) && !absl::StrContains(Folded(*text), "inf");
  return overflowed ? std::nullopt : std::optional(real);
}

absl::StatusOr<double> ToDouble(const JsonScalar& value) {
  if (const std::optional<double> real = ToReal(value)) return *real;
  return Mismatch("a number", value);
}

absl::StatusOr<float> ToFloat(const JsonScalar& value) {
  const std::optional<double> real = ToReal(value);
  if (real && std::fabs(*real) <= std::numeric_limits<float>::max())
    return static_cast<float>(*real);
  return Mismatch("a number that a float can hold", value);
}

template <typename Whole>
absl::StatusOr<Whole> ToWhole(const JsonScalar& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (Whole whole = 0; text != nullptr && absl::SimpleAtoi(*text, &whole)) return whole;
  const auto* large = std::get_if<uint64_t>(&value);
  if (large != nullptr && std::in_range<Whole>(*large)) return static_cast<Whole>(*large);
  const std::optional<double> real = ToReal(value);
  if (real && std::fabs(*real) < kLargestExactDouble && std::trunc(*real) == *real &&
      std::in_range<Whole>(static_cast<int64_t>(*real))) {
    return static_cast<Whole>(*real);
  }
  return Mismatch(absl::StrCat("a whole number from ", std::numeric_limits<Whole>::min(), " to ",
                               std::numeric_limits<Whole>::max()),
                  value);
}

template <typename Type>
absl::StatusOr<Type> ToExactly(absl::string_view wanted, const JsonScalar& value) {
  if (const auto* exact = std::get_if<Type>(&value)) return *exact;
  return Mismatch(wanted, value);
}

// By its number, its name, or its name less the prefix that all share.
absl::StatusOr<int> ToEnum(const JsonScalar& value, const EnumDescriptor& type) {
  const absl::string_view prefix = absl::StripSuffix(type.value(0)->name(), "UNSPECIFIED");
  const auto* word = std::get_if<std::string>(&value);
  const absl::StatusOr<int32_t> number = ToWhole<int32_t>(value);
  std::vector<std::string> names;
  for (int i = 0; i < type.value_count(); ++i) {
    const std::string& full = type.value(i)->name();
    const std::string brief = absl::AsciiStrToLower(absl::StripPrefix(full, prefix));
    const bool named =
        word != nullptr && (Folded(*word) == Folded(full) || Folded(*word) == Folded(brief));
    if (named || (number.ok() && *number == type.value(i)->number()))
      return type.value(i)->number();
    if (i > 0) names.push_back(brief);
  }
  absl::Status status = Mismatch(absl::StrCat("one of ", absl::StrJoin(names, ", ")), value);
  if (word == nullptr) return status;
  const std::string lower = absl::AsciiStrToLower(*word);
  const std::string brief(absl::StripPrefix(lower, absl::AsciiStrToLower(prefix)));
  return absl::InvalidArgumentError(absl::StrCat(status.message(), SuggestNearest(brief, names)));
}

template <typename Type>
using Setter = void (Reflection::*)(Message*, const FieldDescriptor*, Type) const;

}  // namespace

absl::StatusOr<const FieldDescriptor*> FindField(const google::protobuf::Descriptor& type,
                                                 const std::string& name) {
  if (const FieldDescriptor* field = type.FindFieldByName(name)) return field;
  if (const FieldDescriptor* field = type.FindFieldByCamelcaseName(name)) return field;
  std::vector<std::string> names;
  for (int i = 0; i < type.field_count(); ++i) {
    if (Folded(type.field(i)->name()) == Folded(name)) return type.field(i);
    names.push_back(type.field(i)->name());
  }
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(name), " is not a field of ", type.name(), SuggestNearest(name, names)));
}

absl::Status Store(const JsonScalar& value, const FieldDescriptor& field, Message& message) {
  const auto put = [&]<typename Type>(const absl::StatusOr<Type>& converted, Setter<Type> set,
                                      Setter<Type> add) {
    if (converted.ok()) {
      (message.GetReflection()->*(field.is_repeated() ? add : set))(&message, &field, *converted);
    }
    return converted.status();
  };
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return put(ToDouble(value), &Reflection::SetDouble, &Reflection::AddDouble);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return put(ToFloat(value), &Reflection::SetFloat, &Reflection::AddFloat);
    case FieldDescriptor::CPPTYPE_INT32:
      return put(ToWhole<int32_t>(value), &Reflection::SetInt32, &Reflection::AddInt32);
    case FieldDescriptor::CPPTYPE_INT64:
      return put(ToWhole<int64_t>(value), &Reflection::SetInt64, &Reflection::AddInt64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return put(ToWhole<uint32_t>(value), &Reflection::SetUInt32, &Reflection::AddUInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return put(ToWhole<uint64_t>(value), &Reflection::SetUInt64, &Reflection::AddUInt64);
    case FieldDescriptor::CPPTYPE_BOOL:
      return put(ToExactly<bool>("true or false", value), &Reflection::SetBool,
                 &Reflection::AddBool);
    case FieldDescriptor::CPPTYPE_STRING:
      return put(ToExactly<std::string>("text in quotes", value), &Reflection::SetString,
                 &Reflection::AddString);
    case FieldDescriptor::CPPTYPE_ENUM:
      return put(ToEnum(value, *field.enum_type()), &Reflection::SetEnumValue,
                 &Reflection::AddEnumValue);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      break;
  }
  return Mismatch("an object", value);
}

}  // namespace taut::scene_file
