#include "tests/support/numeric_fields.h"

#include "absl/strings/str_cat.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

const std::string kEllipse = "min_along: 0.1 max_along: 1 min_across: 0.1 max_across: 1";

Message* Part(Message& parent, const FieldDescriptor* field) {
  const auto& reflection = *parent.GetReflection();
  if (field->is_repeated()) {
    return reflection.FieldSize(parent, field) == 0
               ? reflection.AddMessage(&parent, field)
               : reflection.MutableRepeatedMessage(&parent, field, 0);
  }
  const bool is_new = !reflection.HasField(parent, field);
  Message* part = reflection.MutableMessage(&parent, field);
  const std::map<std::string, std::string> valid = {{"Elasticity", "stiffness: 1"},
                                                    {"Ellipse", kEllipse},
                                                    {"Limit", "max: 1"},
                                                    {"Oscillator", "frequency: 1"}};
  const auto text = valid.find(field->message_type()->name());
  if (is_new && text != valid.end()) ParseInto(text->second, *part);
  return part;
}

}  // namespace

std::vector<Path> FindNumbers(const Descriptor& type) {
  std::vector<Path> found;
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    if (field->type() == FieldDescriptor::TYPE_DOUBLE && !field->is_repeated()) {
      found.push_back({field});
    }
    // Below a command these two occur only in a prefab's scene, which refuses them whole.
    const bool nests = &type == v1::Scene::descriptor() &&
                       (field->name() == "prefabs" || field->name() == "spawns");
    if (field->message_type() == nullptr || nests) continue;
    for (Path& path : FindNumbers(*field->message_type())) {
      path.insert(path.begin(), field);
      found.push_back(path);
    }
  }
  return found;
}

std::string Spell(const Path& path) {
  std::string text;
  for (const FieldDescriptor* field : path) {
    absl::StrAppend(&text, text.empty() ? "" : ".", field->name(),
                    field->is_repeated() ? "[0]" : "");
  }
  return text;
}

void SetNumber(Message& root, const Path& path, double value) {
  Message* message = &root;
  for (size_t i = 0; i + 1 < path.size(); ++i) message = Part(*message, path[i]);
  message->GetReflection()->SetDouble(message, path.back(), value);
}

double GetNumber(const Message& root, const Path& path) {
  const Message* message = &root;
  for (size_t i = 0; i + 1 < path.size(); ++i) {
    const auto& reflection = *message->GetReflection();
    message = path[i]->is_repeated() ? &reflection.GetRepeatedMessage(*message, path[i], 0)
                                     : &reflection.GetMessage(*message, path[i]);
  }
  return message->GetReflection()->GetDouble(*message, path.back());
}

std::map<std::string, std::string> PlainConstraints() {
  const std::string axis = "axis { x: 1 } ";
  const std::string frame = axis + "reference { y: 1 } ";
  const std::string spring = " { elasticity { stiffness: 1 } }";
  return {{"ball_socket", ""},
          {"hinge", axis},
          {"weld", ""},
          {"ragdoll", frame},
          {"prismatic", axis},
          {"universal", axis},
          {"wheel", frame + "suspension" + spring},
          {"six_axis", frame},
          {"fixed_angle", ""},
          {"hinge_angle", axis},
          {"point_on_line", axis},
          {"point_on_plane", axis},
          {"distance_limit", ""},
          {"twist_angle", axis},
          {"cone_limit", axis + "limit { max: 1 }"},
          {"elliptical_cone", frame + "ellipse {" + kEllipse + "}"},
          {"spring", "feel" + spring},
          {"angular_motor", axis},
          {"linear_motor", axis},
          {"angular_servo", "servo { target { w: 1 } }"},
          {"twist_servo", axis},
          {"linear_servo", ""},
          {"linear_axis_servo", axis},
          {"gear", axis + "ratio: 2"},
          {"rack_and_pinion", axis + "axis_b { y: 1 } radius: 0.5"},
          {"pulley", "pulley_a { y: 0.9 } pulley_b { x: 0.5 y: 0.9 } ratio: 1 max_length: 9"},
          {"path", "points {} points { x: 0.5 } turns: true axis { x: 1 }"}};
}

std::string KindWith(const FieldDescriptor& field) {
  return field.real_containing_oneof() != nullptr ? field.name() : "weld";
}

}  // namespace taut::test
