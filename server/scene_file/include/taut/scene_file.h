// A scene file is the message taut.v1.Scene as JSON. docs/scenes.md lists the forms that it may
// take.
#ifndef TAUT_SCENE_FILE_H_
#define TAUT_SCENE_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "taut/v1/scene.pb.h"

namespace taut::scene_file {

// These refuse whatever has no single meaning, such as an unknown or a repeated field. The ranges
// of values are the server's to check.
absl::StatusOr<v1::Scene> ParseScene(absl::string_view text);
// Errors begin with `path`.
absl::StatusOr<v1::Scene> LoadScene(const std::string& path);

// Makes CreateWorld's refusal of a scene from `path` name the file and the line. Any other status
// comes back as it is.
absl::Status BlameSceneFile(const std::string& path, const absl::Status& refusal);

}  // namespace taut::scene_file

#endif  // TAUT_SCENE_FILE_H_
