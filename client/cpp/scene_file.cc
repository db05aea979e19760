#include "taut/client/scene_file.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/cpp/json_structure.h"
#include "client/cpp/read_file.h"
#include "google/protobuf/util/json_util.h"

namespace taut::client {
namespace {

constexpr size_t kMaxFileMib = 512;

}  // namespace

absl::StatusOr<v1::Scene> ParseScene(absl::string_view json) {
  absl::ConsumePrefix(&json, "\xEF\xBB\xBF");  // a byte order mark
  if (absl::StrContains(json, '\0')) {
    return absl::InvalidArgumentError("it is UTF-16 or binary; save it as UTF-8");
  }
  if (absl::Status status = CheckJsonStructure(json, *v1::Scene::descriptor()); !status.ok()) {
    return status;
  }
  v1::Scene scene;
  const auto parsed =
      google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, &scene);
  if (parsed.ok()) return scene;
  return absl::InvalidArgumentError(absl::StripAsciiWhitespace(parsed.message().as_string()));
}

absl::StatusOr<v1::Scene> LoadScene(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadFile(path, "a scene file", kMaxFileMib);
  absl::StatusOr<v1::Scene> scene = text.ok() ? ParseScene(*text) : text.status();
  if (scene.ok()) return scene;
  return absl::Status(scene.status().code(), absl::StrCat(path, ": ", scene.status().message()));
}

}  // namespace taut::client
