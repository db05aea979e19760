#include "client/cpp/json_structure.h"

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"

namespace taut::client {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

const FieldDescriptor* FindField(const Descriptor& type, const std::string& key) {
  const FieldDescriptor* field = type.FindFieldByName(key);
  return field != nullptr ? field : type.FindFieldByCamelcaseName(key);
}

// Follows the parser's events through the message's fields. Each returns false to stop it.
class StructureChecker : public nlohmann::json::json_sax_t {
 public:
  StructureChecker(absl::string_view json, const Descriptor& root)
      : json_(json), input_(static_cast<std::string>(json)), root_(root) {}

  absl::Status Run() {
    nlohmann::json::sax_parse(input_, this);
    return status_;
  }

  // Protobuf reads a null field as an absent one. But null is also how JavaScript writes NaN, and
  // that must not pass for the default.
  bool null() override {
    const bool is_field = !open_.empty() && open_.back().index < 0;
    if (is_field && open_.back().field->type() != FieldDescriptor::TYPE_DOUBLE) return true;
    return Value(kScalar) && Fail("must not be null");
  }
  bool boolean(bool) override { return Value(kScalar); }
  bool number_integer(number_integer_t) override { return Value(kScalar); }
  bool number_unsigned(number_unsigned_t) override { return Value(kScalar); }
  bool number_float(number_float_t, const string_t&) override { return Value(kScalar); }
  bool string(string_t&) override { return Value(kScalar); }
  bool binary(binary_t&) override { return Value(kScalar); }

  bool start_object(size_t) override {
    if (!Value(kObject)) return false;
    open_.push_back({open_.empty() ? &root_ : open_.back().field->message_type()});
    return true;
  }

  bool end_object() override {
    open_.pop_back();
    return true;
  }

  bool start_array(size_t) override {
    if (!Value(kList)) return false;
    open_.back().index = 0;
    return true;
  }

  bool end_array() override {
    open_.back().index = -1;
    return true;
  }

  bool key(string_t& key) override {
    Object& object = open_.back();
    object.field = FindField(*object.type, key);
    if (object.field == nullptr) {
      return Fail(absl::StrCat("\"", absl::CHexEscape(key.substr(0, 64)), "\" is not a field of ",
                               object.type->name()));
    }
    if (std::count(object.seen.begin(), object.seen.end(), object.field) > 0) {
      return Fail("is given twice");
    }
    object.seen.push_back(object.field);
    return true;
  }

  bool parse_error(size_t, const std::string&, const nlohmann::json::exception& error) override {
    // The library's text is "[code] parse error at line 1, column 2: reason" or "[code] reason".
    absl::string_view reason = error.what();
    reason.remove_prefix(reason.find("] ") + 2);
    if (const size_t colon = reason.find(": "); colon != absl::string_view::npos) {
      reason.remove_prefix(colon + 2);
    }
    return Fail(absl::StrCat("not valid JSON: ", reason.substr(0, 200)));
  }

 private:
  enum Form { kScalar, kObject, kList };

  struct Object {
    const Descriptor* type = nullptr;
    const FieldDescriptor* field = nullptr;  // whose value is being read
    int index = -1;                          // within that field's list: the values begun so far
    std::vector<const FieldDescriptor*> seen;
  };

  bool Value(Form form) {
    if (open_.empty()) return form == kObject || Fail("must be an object");
    Object& object = open_.back();
    if (object.field->is_repeated() && object.index < 0) {
      return form == kList || Fail("must be a list");
    }
    if (object.index >= 0) ++object.index;
    if (object.field->message_type() != nullptr)
      return form == kObject || Fail("must be an object");
    return form == kScalar || Fail("must be a single value");
  }

  bool Fail(absl::string_view reason) {
    // The parser has read at most one character past the value.
    const size_t read = input_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    const absl::string_view before = json_.substr(0, std::max<size_t>(read, 1) - 1);
    std::string path;
    for (const Object& object : open_) {
      if (object.field == nullptr) break;
      absl::StrAppend(&path, path.empty() ? "" : ".", object.field->name());
      if (object.index > 0) absl::StrAppend(&path, "[", object.index - 1, "]");
    }
    status_ = absl::InvalidArgumentError(
        absl::StrCat("line ", 1 + std::count(before.begin(), before.end(), '\n'), ": ", path,
                     path.empty() ? "" : ": ", reason));
    return false;
  }

  absl::string_view json_;
  std::istringstream input_;
  const Descriptor& root_;
  std::vector<Object> open_;
  absl::Status status_;
};

}  // namespace

absl::Status CheckJsonStructure(absl::string_view json, const Descriptor& type) {
  return StructureChecker(json, type).Run();
}

}  // namespace taut::client
