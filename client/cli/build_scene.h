#ifndef TAUT_CLIENT_CLI_BUILD_SCENE_H_
#define TAUT_CLIENT_CLI_BUILD_SCENE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "taut/client/scene_file.h"
#include "taut/local_world.h"

namespace taut::cli {

// Without a server. An error names its place in `path`, from which the scene came.
inline absl::StatusOr<LocalWorld> BuildScene(const v1::Scene& scene, const std::string& path) {
  absl::StatusOr<LocalWorld> world = LocalWorld::Create(scene);
  if (world.ok()) return world;
  const absl::Status& status = world.status();
  return client::BlameSceneFile(path, {status.code(), absl::StrCat("scene.", status.message())});
}

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_BUILD_SCENE_H_
