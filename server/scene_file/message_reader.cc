#include "server/scene_file/message_reader.h"

#include <algorithm>
#include <sstream>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "nlohmann/json.hpp"
#include "server/scene_file/fields.h"

namespace taut::scene_file {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr size_t kMaxDepth = 32;

// What may be a list of its fields' values, in their order.
bool IsTuple(const Descriptor& type) {
  return type.name() == "Vec3" || type.name() == "Quat" || type.name() == "BodyPair";
}

bool IsMeasurement(const FieldDescriptor& field) {
  const Descriptor* type = field.message_type();
  return field.type() == FieldDescriptor::TYPE_DOUBLE ||
         (type != nullptr && !field.is_repeated() && IsTuple(*type));
}

bool ComesInThrees(const FieldDescriptor& field) {
  return field.name() == "indices" || field.name() == "coordinates";
}

std::string DescribeTuple(const Descriptor& type) {
  std::string text;
  for (int i = 0; i < type.field_count(); ++i) {
    absl::StrAppend(&text, i == 0 ? "[" : ", ", type.field(i)->name());
  }
  return text + "]";
}

// Follows the parser's events through the message's fields. Each returns false to stop it.
class MessageReader : public nlohmann::json::json_sax_t {
 public:
  MessageReader(const std::string& json, Message& root, absl::string_view sought = "")
      : json_(json), input_(json), root_(root), sought_(sought) {}

  absl::Status Run() {
    nlohmann::json::sax_parse(input_, this);
    return status_;
  }
  size_t found_line() const { return found_length_ == 0 ? 0 : LineAt(found_offset_); }

  // A null field is an absent one. But null is also how JavaScript writes NaN, and that must not
  // pass for the default.
  bool null() override {
    if (!open_.empty()) {
      const Level& level = open_.back();
      const bool is_field = level.items < 0 && level.tuple_items < 0;
      if (is_field && !IsMeasurement(*level.field)) return true;
    }
    return BeginValue() && Fail("must not be null");
  }
  bool boolean(bool value) override { return Scalar(value); }
  // The parser calls this only for a number with a minus sign.
  bool number_integer(int64_t value) override { return value == 0 ? Scalar(-0.0) : Scalar(value); }
  bool number_unsigned(uint64_t value) override { return Scalar(value); }
  bool number_float(double value, const string_t& /*text*/) override { return Scalar(value); }
  bool string(string_t& value) override { return Scalar(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }

  bool start_object(size_t /*size*/) override {
    if (open_.empty()) return Open(root_);
    if (!BeginValue()) return false;
    if (open_.back().field->message_type() == nullptr) return Fail("must be a single value");
    return OpenField();
  }
  bool end_object() override {
    open_.pop_back();
    return true;
  }

  bool key(string_t& name) override {
    Level& level = open_.back();
    const auto field = FindField(*level.message->GetDescriptor(), name);
    level.field = field.value_or(nullptr);
    if (!field.ok()) return Fail(field.status().message());
    if (std::ranges::count(level.seen, *field) > 0) return Fail("is given twice");
    level.seen.push_back(*field);
    Seek();
    return true;
  }

  bool start_array(size_t /*size*/) override {
    if (open_.empty()) return Fail("must be an object");
    Level& level = open_.back();
    if (level.tuple_items < 0 && level.field->is_repeated() && level.items < 0) {
      level.items = 0;
      return true;
    }
    if (level.tuple_items < 0 && ComesInThrees(*level.field) && level.triple_start < 0) {
      level.triple_start = level.items;
      return level.items % 3 == 0 ||
             Fail("must not be followed by a list before its three is full");
    }
    if (!BeginValue()) return false;
    const Descriptor* type = level.field->message_type();
    if (type == nullptr) return Fail("must be a single value");
    if (!IsTuple(*type)) return Fail("must be an object");
    if (!OpenField()) return false;
    open_.back().tuple_items = 0;
    return true;
  }

  bool end_array() override {
    Level& level = open_.back();
    if (level.tuple_items >= 0) {
      const bool full = level.tuple_items == level.message->GetDescriptor()->field_count();
      return full ? end_object() : FailTuple();
    }
    if (const int start = std::exchange(level.triple_start, -1); start >= 0) {
      return level.items == start + 3 || Fail("is in a list that must have three numbers");
    }
    level.items = -1;
    return true;
  }

  bool parse_error(size_t /*offset*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    // The library's text is "[code] parse error at line 1, column 2: reason" or "[code] reason".
    absl::string_view reason = error.what();
    reason.remove_prefix(reason.find("] ") + 2);
    if (const size_t colon = reason.find(": "); colon != absl::string_view::npos) {
      reason.remove_prefix(colon + 2);
    }
    return Fail(absl::StrCat("not valid JSON: ", reason.substr(0, 200)));
  }

 private:
  struct Level {
    Message* message = nullptr;
    const FieldDescriptor* field = nullptr;  // whose value is being read
    // Each is -1 outside what it counts.
    int items = -1;         // begun so far in that field's list
    int triple_start = -1;  // `items` where a list within that list began
    int tuple_items = -1;   // begun so far, if the message itself is a list
    std::vector<const FieldDescriptor*> seen;
  };

  bool BeginValue() {
    if (open_.empty()) return Fail("must be an object");
    Level& level = open_.back();
    if (level.tuple_items >= 0) {
      const Descriptor& type = *level.message->GetDescriptor();
      if (level.tuple_items == type.field_count()) return FailTuple();
      level.field = type.field(level.tuple_items++);
    } else if (level.field->is_repeated()) {
      if (level.items < 0) return Fail("must be a list");
      ++level.items;
    } else if (const auto* choice = level.field->real_containing_oneof()) {
      const FieldDescriptor* rival =
          level.message->GetReflection()->GetOneofFieldDescriptor(*level.message, choice);
      if (rival != nullptr) return Fail(absl::StrCat("cannot be given beside ", rival->name()));
    }
    Seek();
    return true;
  }

  bool Scalar(const JsonScalar& value) {
    if (!BeginValue()) return false;
    const Level& level = open_.back();
    const Descriptor* type = level.field->message_type();
    if (type != nullptr && IsTuple(*type)) {
      return Fail(absl::StrCat("must be ", DescribeTuple(*type), " or an object"));
    }
    const absl::Status status = Store(value, *level.field, *level.message);
    return status.ok() || Fail(status.message());
  }

  bool Open(Message& message) {
    if (open_.size() == kMaxDepth) return Fail("is nested too deeply");
    open_.push_back({&message});
    return true;
  }
  bool OpenField() {
    const Level& level = open_.back();
    const google::protobuf::Reflection& reflection = *level.message->GetReflection();
    return Open(level.field->is_repeated()
                    ? *reflection.AddMessage(level.message, level.field)
                    : *reflection.MutableMessage(level.message, level.field));
  }

  std::string Path() const {
    std::string path;
    for (const Level& level : open_) {
      if (level.field == nullptr) break;
      absl::StrAppend(&path, path.empty() ? "" : ".", level.field->name());
      if (level.items > 0) absl::StrAppend(&path, "[", level.items - 1, "]");
    }
    return path;
  }

  void Seek() {
    if (sought_.empty()) return;
    const std::string path = Path();
    absl::string_view rest = sought_;
    if (path.size() <= found_length_ || !absl::ConsumePrefix(&rest, path)) return;
    if (!rest.empty() && rest[0] != '.' && rest[0] != '[') return;
    found_length_ = path.size();
    found_offset_ = Offset();
  }

  // The parser has read at most one character past the value.
  size_t Offset() const {
    return std::max<size_t>(input_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in), 1) - 1;
  }
  size_t LineAt(size_t offset) const {
    return 1 + std::count(json_.begin(), json_.begin() + offset, '\n');
  }

  bool FailTuple() {
    open_.back().field = nullptr;
    const Descriptor& type = *open_.back().message->GetDescriptor();
    return Fail(absl::StrCat("must have ", type.field_count(), " numbers, ", DescribeTuple(type)));
  }
  bool Fail(absl::string_view reason) {
    const std::string path = Path();
    status_ = absl::InvalidArgumentError(
        absl::StrCat("line ", LineAt(Offset()), ": ", path, path.empty() ? "" : ": ", reason));
    return false;
  }

  const std::string& json_;
  std::istringstream input_;
  Message& root_;
  std::vector<Level> open_;
  absl::Status status_;

  const absl::string_view sought_;
  size_t found_length_ = 0, found_offset_ = 0;  // of the longest start of `sought_` so far
};

}  // namespace

absl::Status ReadMessage(const std::string& json, Message& message) {
  return MessageReader(json, message).Run();
}

size_t FindLine(const std::string& json, absl::string_view field, Message& message) {
  MessageReader reader(json, message, field);
  return reader.Run().ok() ? reader.found_line() : 0;
}

}  // namespace taut::scene_file
