#include "taut/scene_file.h"

#include <filesystem>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/base/read_file.h"
#include "server/scene_file/decode_text.h"
#include "server/scene_file/message_reader.h"
#include "server/scene_file/plain_json.h"

namespace taut::scene_file {
namespace {

constexpr size_t kMaxFileMib = 512;

absl::StatusOr<std::string> JsonOf(absl::StatusOr<std::string> bytes) {
  if (!bytes.ok()) return bytes;
  const std::optional<std::string> text = DecodeText(*std::exchange(bytes, ""));
  if (!text) return absl::InvalidArgumentError("it is not text");
  return ToPlainJson(*text);
}

absl::StatusOr<std::string> JsonIn(const std::string& path) {
  return JsonOf(ReadFile(path, "a scene file", kMaxFileMib));
}

absl::StatusOr<v1::Scene> SceneOf(const absl::StatusOr<std::string>& json) {
  if (!json.ok()) return json.status();
  v1::Scene scene;
  if (absl::Status status = ReadMessage(*json, scene); !status.ok()) return status;
  return scene;
}

}  // namespace

absl::StatusOr<v1::Scene> ParseScene(absl::string_view text) {
  return SceneOf(JsonOf(static_cast<std::string>(text)));
}

absl::StatusOr<v1::Scene> LoadScene(const std::string& path) {
  absl::StatusOr<v1::Scene> scene = SceneOf(JsonIn(path));
  if (scene.ok()) return scene;
  return absl::Status(scene.status().code(), absl::StrCat(path, ": ", scene.status().message()));
}

absl::Status BlameSceneFile(const std::string& path, const absl::Status& refusal) {
  absl::string_view message = refusal.message();
  if (!absl::ConsumePrefix(&message, "scene.") && !absl::ConsumePrefix(&message, "scene: ")) {
    return refusal;
  }
  size_t line = 0;
  // A pipe gives its text once.
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
    v1::Scene scratch;
    line = FindLine(JsonIn(path).value_or(""), message.substr(0, message.find(':')), scratch);
  }
  return {refusal.code(),
          absl::StrCat(path, line == 0 ? "" : absl::StrCat(": line ", line), ": ", message)};
}

}  // namespace taut::scene_file
