#include "server/simulation/codec/field_mask.h"

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "taut/v1/constraint_parts.pb.h"
#include "taut/v1/math.pb.h"

namespace taut::simulation {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// The messages of math.proto are single values, which change as a whole.
bool HasSubfields(const FieldDescriptor* field) {
  return field->message_type() != nullptr && !field->is_repeated() &&
         field->message_type()->file() != v1::Vec3::descriptor()->file();
}

// These three modify `source`. Swapping is the one move that reflection has for every field type.
void MoveField(Message& source, const FieldDescriptor* field, Message& target) {
  const auto& reflection = *target.GetReflection();
  if (field->is_repeated() || reflection.HasField(source, field)) {
    reflection.SwapFields(&source, &target, {field});
  } else {
    reflection.ClearField(&target, field);
  }
}

void MovePresentFields(Message& source, Message& target) {
  const auto& reflection = *target.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(source, &fields);
  for (const FieldDescriptor* field : fields) {
    // A bound of 0 is not present, so merging a limit would keep the old bound in its place.
    if (HasSubfields(field) && field->message_type() != v1::Limit::descriptor()) {
      MovePresentFields(*reflection.MutableMessage(&source, field),
                        *reflection.MutableMessage(&target, field));
    } else {
      MoveField(source, field, target);
    }
  }
}

// False if there is no such path.
bool MovePath(Message& source, absl::string_view path, Message& target) {
  const size_t dot = path.find('.');
  const FieldDescriptor* field =
      target.GetDescriptor()->FindFieldByName(static_cast<std::string>(path.substr(0, dot)));
  if (field == nullptr) return false;
  if (dot == absl::string_view::npos) {
    MoveField(source, field, target);
    return true;
  }
  if (!HasSubfields(field)) return false;
  const auto& reflection = *target.GetReflection();
  // Resetting a field of a submessage that neither has must not create it: an empty limit is a
  // lock.
  const bool is_absent = !reflection.HasField(source, field) && !reflection.HasField(target, field);
  Message& submessage = *reflection.MutableMessage(&source, field);
  const std::unique_ptr<Message> scratch(is_absent ? submessage.New() : nullptr);
  return MovePath(submessage, path.substr(dot + 1),
                  is_absent ? *scratch : *reflection.MutableMessage(&target, field));
}

}  // namespace

absl::Status ApplyMask(const Message& patch, const google::protobuf::FieldMask& mask,
                       Message& target) {
  constexpr size_t kMaxPaths = 64;
  TAUT_RETURN_IF_ERROR(CheckCount("update_mask.paths", mask.paths_size(), kMaxPaths, "paths"));
  const std::unique_ptr<Message> source(patch.New());
  if (mask.paths().empty()) {
    source->CopyFrom(patch);
    MovePresentFields(*source, target);
  }
  for (int i = 0; i < mask.paths_size(); ++i) {
    source->CopyFrom(patch);  // afresh, because paths may overlap
    if (MovePath(*source, mask.paths(i), target)) continue;
    return FieldError(absl::StrCat("update_mask.paths[", i, "]"),
                      absl::StrCat(Quote(mask.paths(i)), " is not a field of ",
                                   target.GetDescriptor()->name(), " that can change by itself"));
  }
  return absl::OkStatus();
}

bool ClearPresetFields(v1::WorldSettings& settings) {
  if (settings.preset() == v1::PRESET_UNSPECIFIED) return false;
  settings.clear_substeps();
  settings.clear_iterations();
  settings.clear_tau();
  settings.clear_damping();
  return true;
}

}  // namespace taut::simulation
