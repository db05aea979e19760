#include "tests/fuzz/mutator.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "taut/v1/command.pb.h"

namespace taut::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr int kMaxNewDepth = 4;

std::vector<const FieldDescriptor*> PresentFields(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

void ListParts(Message& message, std::vector<Message*>& parts) {
  parts.push_back(&message);
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (const FieldDescriptor* field : PresentFields(message)) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      ListParts(*reflection.MutableMessage(&message, field), parts);
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      ListParts(*reflection.MutableRepeatedMessage(&message, field, i), parts);
    }
  }
}

std::vector<Message*> PartsOf(Message& message) {
  std::vector<Message*> parts;
  ListParts(message, parts);
  return parts;
}

// Where the JSON value or member that begins at `start` ends, or the line.
size_t EndOfValue(const std::string& text, size_t start) {
  int depth = 0;
  for (size_t i = start; i < text.size(); ++i) {
    if (text[i] == '{' || text[i] == '[') ++depth;
    if ((text[i] == '}' || text[i] == ']') && --depth < 0) return i;
    if ((text[i] == ',' || text[i] == '\n') && depth == 0) return i;
  }
  return text.size();
}

}  // namespace

void Mutator::Mutate(Message& message) {
  const std::vector<Message*> parts = PartsOf(message);
  Message& part = *parts[Below(parts.size())];
  const std::vector<const Field*> present = PresentFields(part);
  const google::protobuf::Descriptor& type = *part.GetDescriptor();
  if (!present.empty() && OneIn(2)) {
    Edit(part, *present[Below(present.size())], 0);
  } else if (type.field_count() > 0) {
    Edit(part, *type.field(static_cast<int>(Below(type.field_count()))), 0);
  }
}

void Mutator::Graft(const Message& donor, Message& message) {
  // A copy, because the donor may be the message.
  const std::unique_ptr<Message> copy(donor.New());
  copy->CopyFrom(donor);
  const std::vector<Message*> scions = PartsOf(*copy);
  const Message& scion = *scions[Below(scions.size())];

  std::vector<std::pair<Message*, const Field*>> places;
  for (Message* part : PartsOf(message)) {
    for (int i = 0; i < part->GetDescriptor()->field_count(); ++i) {
      const Field* field = part->GetDescriptor()->field(i);
      if (field->message_type() == scion.GetDescriptor()) places.emplace_back(part, field);
    }
  }
  if (places.empty()) return;
  const auto [part, field] = places[Below(places.size())];
  const google::protobuf::Reflection& reflection = *part->GetReflection();
  (field->is_repeated() ? reflection.AddMessage(part, field)
                        : reflection.MutableMessage(part, field))
      ->CopyFrom(scion);
}

void Mutator::MutateEncoded(std::string& bytes, Message&& scratch) {
  if (!scratch.ParseFromString(bytes) || OneIn(16)) return MutateBytes(bytes);
  OneIn(6) ? Graft(scratch, scratch) : Mutate(scratch);
  bytes = scratch.SerializeAsString();
}

void Mutator::MutateText(std::string& text, const std::string& donor) {
  if (text.empty() || donor.empty() || OneIn(3)) return MutateBytes(text);
  OneIn(2) ? ChangeNumber(text) : GraftText(text, donor);
}

void Mutator::ChangeNumber(std::string& text) {
  const size_t digit = text.find_first_of("0123456789", Below(text.size()));
  if (digit == std::string::npos) return;
  constexpr const char* kNumerals = "0123456789.-+e";
  const size_t first = text.find_last_not_of(kNumerals, digit) + 1;
  const std::string old = text.substr(first, text.find_first_not_of(kNumerals, digit) - first);
  double real = 0;
  int64_t integer = 0;
  if (absl::SimpleAtoi(old, &integer) && OneIn(2)) {
    text.replace(first, old.size(), absl::StrCat(static_cast<int64_t>(Integer(integer))));
  } else if (absl::SimpleAtod(old, &real)) {
    text.replace(first, old.size(), absl::StrCat(Real(real)));
  }
}

// The piece of the donor goes where the same few characters come before it, and so mostly fits.
void Mutator::GraftText(std::string& text, const std::string& donor) {
  constexpr size_t kContext = 5;
  const size_t mark = donor.find_first_of(":[{,\n", Below(donor.size()));
  if (mark == std::string::npos) return;
  const size_t context = donor[mark] == '\n' ? 0 : std::min(mark, kContext);
  const std::string before = donor.substr(mark - context, context + 1);
  size_t place = text.find(before, Below(text.size()));
  if (place == std::string::npos) place = text.find(before);
  if (place == std::string::npos) return MutateBytes(text);
  place += before.size();
  const size_t length = EndOfValue(text, place) - place;
  const std::string piece = donor.substr(mark + 1, EndOfValue(donor, mark + 1) - mark - 1);
  if (donor[mark] == ':' || OneIn(3)) {
    text.replace(place, length, piece);
  } else if (OneIn(2)) {
    text.insert(place, piece + (donor[mark] == '\n' ? '\n' : ','));
  } else {
    text.erase(place, length + 1);
  }
}

void Mutator::MutateBytes(std::string& bytes) {
  const size_t size = bytes.size();
  if (bytes_ != nullptr) {
    bytes.resize(size + 64);
    bytes.resize(bytes_(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
  } else if (size > 0) {
    bytes[Below(size)] = static_cast<char>(Below(256));
  }
}

void Mutator::MutateWord(std::string& bytes) {
  if (bytes.size() < 4) return;
  char* place = &bytes[Below(bytes.size() - 3)];
  const auto change = [place](auto word, auto mutate) {
    std::memcpy(&word, place, sizeof word);
    word = static_cast<decltype(word)>(mutate(word));
    std::memcpy(place, &word, sizeof word);
  };
  if (OneIn(2)) {
    change(0.0F, [&](float old) { return Real(old); });
  } else {
    change(0U, [&](uint32_t old) { return Integer(old); });
  }
}

void Mutator::Edit(Message& message, const Field& field, int depth) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (OneIn(12)) return reflection.ClearField(&message, &field);
  if (!field.is_repeated()) return SetValue(message, field, 0, depth);

  const int size = reflection.FieldSize(message, &field);
  const auto any = [&] { return static_cast<int>(Below(size)); };
  if (size == 0 || OneIn(4)) {
    // Lists of numbers often hold triples.
    const int count = field.message_type() == nullptr && OneIn(2) ? 3 : 1;
    for (int i = 0; i < count; ++i) SetValue(message, field, size + i, depth);
  } else if (OneIn(3)) {
    reflection.SwapElements(&message, &field, any(), size - 1);
    if (OneIn(2)) reflection.RemoveLast(&message, &field);
  } else {
    SetValue(message, field, any(), depth);
  }
}

// In a list, an `index` just past the end adds an item.
void Mutator::SetValue(Message& message, const Field& field, int index, int depth) {
  using Reflection = google::protobuf::Reflection;
  const Reflection& reflection = *message.GetReflection();
  const bool adds = field.is_repeated() && index == reflection.FieldSize(message, &field);
  const auto change = [&](auto get, auto set, auto get_item, auto set_item, auto add, auto mutate) {
    using Value = decltype((reflection.*get)(message, &field));
    const auto next = [&](const Value& old) { return static_cast<Value>(mutate(old)); };
    if (adds) {
      (reflection.*add)(&message, &field, next(Value()));
    } else if (field.is_repeated()) {
      (reflection.*set_item)(&message, &field, index,
                             next((reflection.*get_item)(message, &field, index)));
    } else {
      (reflection.*set)(&message, &field, next((reflection.*get)(message, &field)));
    }
  };
  const auto integer = [&](auto old) { return Integer(old); };
  const auto real = [&](double old) { return Real(old); };
  const auto option = [&](int) { return Below(field.enum_type()->value_count() + OneIn(20)); };
  const auto text = [&](const std::string& old) {
    if (field.type() != Field::TYPE_BYTES) return Text(message, old);
    std::string bytes = old;
    MutateBytes(bytes);
    return bytes;
  };

#define TAUT_CHANGE(Type, mutate)                                                        \
  change(&Reflection::Get##Type, &Reflection::Set##Type, &Reflection::GetRepeated##Type, \
         &Reflection::SetRepeated##Type, &Reflection::Add##Type, mutate)
  switch (field.cpp_type()) {
    case Field::CPPTYPE_INT32:
      return TAUT_CHANGE(Int32, integer);
    case Field::CPPTYPE_INT64:
      return TAUT_CHANGE(Int64, integer);
    case Field::CPPTYPE_UINT32:
      return TAUT_CHANGE(UInt32, integer);
    case Field::CPPTYPE_UINT64:
      return TAUT_CHANGE(UInt64, integer);
    case Field::CPPTYPE_DOUBLE:
      return TAUT_CHANGE(Double, real);
    case Field::CPPTYPE_FLOAT:
      return TAUT_CHANGE(Float, real);
    case Field::CPPTYPE_BOOL:
      return TAUT_CHANGE(Bool, [](bool old) { return !old; });
    case Field::CPPTYPE_ENUM:
      return TAUT_CHANGE(EnumValue, option);
    case Field::CPPTYPE_STRING:
      return TAUT_CHANGE(String, text);
    case Field::CPPTYPE_MESSAGE:
      if (adds) return Fill(*reflection.AddMessage(&message, &field), depth + 1);
      return Fill(field.is_repeated() ? *reflection.MutableRepeatedMessage(&message, &field, index)
                                      : *reflection.MutableMessage(&message, &field),
                  depth + 1);
  }
#undef TAUT_CHANGE
}

// The first fields of a message tend to be the required ones.
void Mutator::Fill(Message& message, int depth) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  if (depth > kMaxNewDepth || type.field_count() == 0) return;
  for (size_t count = 1 + Below(3); count > 0; --count) {
    const size_t among = OneIn(2) ? type.field_count() : std::min(type.field_count(), 3);
    Edit(message, *type.field(static_cast<int>(Below(among))), depth);
  }
}

// Mostly the small ids that the seeds use.
uint64_t Mutator::Integer(uint64_t old) {
  switch (Below(8)) {
    case 0:
      return old + 1;
    case 1:
      return old - 1;
    case 2:
      return (OneIn(2) ? uint64_t{1} << Below(64) : 0) + Below(3) - 1;
    case 3:
      return (uint64_t{1} << (31 + Below(2))) + Below(4) - 2;
    default:
      return Below(OneIn(2) ? 8 : 24);
  }
}

// The limits of the API's ranges are powers of ten, and faults gather at the limits.
double Mutator::Real(double old) {
  using Float = std::numeric_limits<float>;
  constexpr std::array<double, 10> kOdd = {0,
                                           -0.0,
                                           1,
                                           -1,
                                           Float::denorm_min(),
                                           Float::min(),
                                           Float::max(),
                                           Float::infinity(),
                                           -Float::infinity(),
                                           Float::quiet_NaN()};
  const double sign = OneIn(4) ? -1 : 1;
  switch (Below(8)) {
    case 0:
      return kOdd[Below(kOdd.size())];
    case 1:
      return sign * std::pow(10.0, static_cast<double>(Below(61)) - 30);
    case 2:
    case 3:
      return sign * std::pow(10.0, static_cast<double>(Below(16)) - 6);
    case 4:
      return sign * std::ldexp(old, static_cast<int>(Below(7)) - 3);
    case 5:
      return old + sign * std::ldexp(1.0, -static_cast<int>(Below(24)));
    default:
      return sign * static_cast<double>(Below(17)) / 4;
  }
}

std::string Mutator::Text(const Message& message, const std::string& old) {
  if (message.GetDescriptor() != google::protobuf::FieldMask::descriptor()) {
    return OneIn(8) ? old + old : std::string(Below(3), static_cast<char>('a' + Below(3)));
  }
  const std::array types = {v1::Body::descriptor(), v1::Constraint::descriptor(),
                            v1::Group::descriptor(), v1::WorldSettings::descriptor()};
  std::string path;
  for (const auto* type = types[Below(types.size())]; type != nullptr && type->field_count() > 0;) {
    const Field& field = *type->field(static_cast<int>(Below(type->field_count())));
    path += (path.empty() ? "" : ".") + field.name();
    type = OneIn(3) ? nullptr : field.message_type();
  }
  return path;
}

}  // namespace taut::fuzz
