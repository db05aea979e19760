#include "server/daemon/scenes.h"

#include <future>
#include <memory>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/log.h"
#include "taut/scene_file.h"

namespace taut::tautd {
namespace {

template <typename Response, typename Request>
absl::Status Await(host::Host& host, Request&& request) {
  const auto reply = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> status = reply->get_future();
  const auto done = [reply](const absl::StatusOr<Response>& end) {
    reply->set_value(end.status());
  };
  host.Handle(std::forward<Request>(request), Call<Response>{done});
  return status.get();
}

class Loader {
 public:
  Loader(v1::Clock clock, host::Host& host) : clock_(clock), host_(host) {
    for (const worlds::WorldStats& world : host.Stats().worlds) recovered_.insert(world.name);
  }

  absl::Status Load(const std::string& scene) {
    const size_t equals = scene.find('=');
    if (equals == std::string::npos) return absl::InvalidArgumentError("expected NAME=FILE");
    const std::string world = scene.substr(0, equals);
    const std::string path = scene.substr(equals + 1);
    if (!named_.insert(world).second) return absl::InvalidArgumentError("the name is given twice");
    // Even for a recovered world, so that a bad file shows before the day when it is needed.
    absl::StatusOr<v1::Scene> contents = scene_file::LoadScene(path);
    TAUT_RETURN_IF_ERROR(contents.status());
    if (recovered_.contains(world)) {
      LogWorld("scene_skipped", "the data directory has this world", world);
      return absl::OkStatus();
    }
    v1::CreateWorldRequest request;
    request.set_world(world);
    request.set_clock(clock_);
    *request.mutable_scene() = *std::move(contents);
    TAUT_RETURN_IF_ERROR(scene_file::BlameSceneFile(
        path, Await<v1::CreateWorldResponse>(host_, std::move(request))));
    created_.push_back(world);
    LogWorld("world_created", "from its scene file", world);
    return absl::OkStatus();
  }

  void Undo() {
    for (const std::string& world : created_) {
      v1::DeleteWorldRequest request;
      request.set_world(world);
      const absl::Status status = Await<v1::DeleteWorldResponse>(host_, std::move(request));
      if (status.ok()) LogWorld("world_deleted", "another scene failed", world);
    }
  }

 private:
  static void LogWorld(const char* event, const char* message, const std::string& world) {
    logging::Log({logging::Level::kInfo, event, message, {{"world", world}}});
  }

  const v1::Clock clock_;
  host::Host& host_;
  std::set<std::string> recovered_, named_;
  std::vector<std::string> created_;
};

}  // namespace

absl::Status LoadScenes(const std::vector<std::string>& scenes, v1::Clock clock, host::Host& host) {
  Loader loader(clock, host);
  for (const std::string& scene : scenes) {
    const absl::Status status = loader.Load(scene);
    if (status.ok()) continue;
    loader.Undo();
    return {status.code(), absl::StrCat("--scene ", scene, ": ", status.message())};
  }
  return absl::OkStatus();
}

}  // namespace taut::tautd
