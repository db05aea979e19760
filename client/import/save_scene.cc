// Writes a shape or a body to a line, so that a large scene can still be edited and compared.
#include <filesystem>
#include <string>
#include <vector>

#include "client/import/errors.h"
#include "client/import/files.h"
#include "client/import/import_limits.h"
#include "google/protobuf/util/json_util.h"
#include "taut/importer/importer.h"

namespace taut::importer {
namespace {

absl::Status AppendJson(const google::protobuf::Message& message, std::string& text) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  const auto printed = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!printed.ok()) return Invalid(printed.ToString());
  text += json;
  return absl::OkStatus();
}

// Every field of a scene is a message or a list of them.
absl::StatusOr<std::string> Print(const v1::Scene& scene) {
  const google::protobuf::Reflection& reflection = *v1::Scene::GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(scene, &fields);
  std::string text = "{";
  for (const google::protobuf::FieldDescriptor* field : fields) {
    absl::StrAppend(&text, field == fields[0] ? "" : ",", "\n  \"", field->name(), "\": ");
    if (!field->is_repeated()) {
      TAUT_RETURN_IF_ERROR(AppendJson(reflection.GetMessage(scene, field), text));
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(scene, field); ++i) {
      text += i == 0 ? "[\n    " : ",\n    ";
      TAUT_RETURN_IF_ERROR(AppendJson(reflection.GetRepeatedMessage(scene, field, i), text));
    }
    text += "\n  ]";
  }
  text += "\n}\n";
  if (text.size() > kMaxSceneBytes) {
    return OverLimit("it would have ", text.size() >> 20, " MiB, but a scene file may have ",
                     kMaxSceneBytes >> 20);
  }
  return text;
}

}  // namespace

absl::Status SaveScene(const Level& level, const std::string& path) {
  for (const std::string& file : level.report.files) {
    if (std::error_code absent; std::filesystem::equivalent(path, file, absent)) {
      return Invalid("cannot write ", path, ": the level was imported from it");
    }
  }
  const absl::StatusOr<std::string> text = Print(level.scene);
  return At(text.ok() ? ReplaceFile(path, *text) : text.status(), "cannot write ", path);
}

}  // namespace taut::importer
