// A scene file is the message taut.v1.Scene as JSON, in UTF-8.
#ifndef TAUT_CLIENT_SCENE_FILE_H_
#define TAUT_CLIENT_SCENE_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "taut/v1/scene.pb.h"

namespace taut::client {

// These refuse whatever has no single meaning, such as an unknown or a repeated field. The ranges
// of values are the server's to check.
absl::StatusOr<v1::Scene> ParseScene(absl::string_view json);
// Errors begin with `path`.
absl::StatusOr<v1::Scene> LoadScene(const std::string& path);

}  // namespace taut::client

#endif  // TAUT_CLIENT_SCENE_FILE_H_
