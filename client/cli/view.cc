#include "client/cli/view.h"

#include <spawn.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <iostream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/cli/build_scene.h"
#include "client/cli/output.h"
#include "client/cli/support.h"
#include "client/viewer/page_server.h"
#include "server/simulation/recording/record_file.h"
#include "taut/client/private_server.h"
#include "taut/client/scene_file.h"

namespace taut::cli {
namespace {

constexpr uint32_t kSceneHistoryTicks = 300;
constexpr char kSceneWorld[] = "scene";

void OpenBrowser(std::string url) {
  std::string program = "xdg-open";
  const std::array<char*, 3> arguments = {program.data(), url.data(), nullptr};
  pid_t child = 0;
  if (posix_spawnp(&child, program.c_str(), nullptr, nullptr, arguments.data(), environ) != 0) {
    std::cerr << "taut: there is no xdg-open, so open the address yourself\n";
  }
}

absl::Status Present(viewer::Source& source, const ViewOptions& options, bool autoplay) {
  CatchInterruptsWithDeadline();
  std::signal(SIGPIPE, SIG_IGN);  // a page may close in the middle of a reply
  const auto announce = [&](const std::string& url) {
    PrintResult(
        absl::StrCat("Open ", url, " to see ", Printable(options.source), ". Ctrl-C ends it.\n"),
        {{"url", url}});
    std::cout.flush();
    if (options.open) OpenBrowser(url);
  };
  viewer::Controls controls(source, std::filesystem::path(options.source).filename(), autoplay);
  TAUT_RETURN_IF_ERROR(viewer::ServePage(controls, {options.port, announce, Interrupted}));
  return source.Release();
}

// Checked here, so that a mistake in the file does not cost the world that is shown.
absl::StatusOr<v1::Scene> LoadSoundScene(const std::string& path) {
  absl::StatusOr<v1::Scene> scene = client::LoadScene(path);
  TAUT_RETURN_IF_ERROR(scene.status());
  TAUT_RETURN_IF_ERROR(BuildScene(*scene, path).status());
  return scene;
}

absl::Status ViewScene(const ViewOptions& options) {
  absl::StatusOr<v1::Scene> scene = client::LoadScene(options.source);
  TAUT_RETURN_IF_ERROR(scene.status());
  const auto server = client::PrivateServer::Start();
  TAUT_RETURN_IF_ERROR(server.status());
  const client::Client client(server->address());
  const auto created = client.CreateWorld(kSceneWorld, *std::move(scene), v1::CLOCK_MANUAL,
                                          options.history_ticks.value_or(kSceneHistoryTicks));
  TAUT_RETURN_IF_ERROR(client::BlameSceneFile(options.source, created.status()));
  const auto source =
      viewer::OpenLiveWorld(client, kSceneWorld, [&] { return LoadSoundScene(options.source); });
  TAUT_RETURN_IF_ERROR(source.status());
  return Present(**source, options, !options.paused);
}

absl::Status ViewRecording(const ViewOptions& options) {
  const auto source = viewer::OpenRecording(options.source);
  if (source.ok()) return Present(**source, options, !options.paused);
  return {source.status().code(), absl::StrCat(options.source, ": ", source.status().message())};
}

absl::Status ViewWorld(const client::Client& client, const ViewOptions& options) {
  const auto source = viewer::OpenLiveWorld(client, options.source, nullptr);
  if (source.ok()) return Present(**source, options, false);
  if (options.source.find_first_of("./") == std::string::npos) return source.status();
  return {source.status().code(),
          absl::StrCat(options.source,
                       ": there is no such file, and as a world: ", source.status().message())};
}

}  // namespace

absl::Status View(const client::Client& client, const ViewOptions& options) {
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(options.source, ignored);
  if (is_file && !recording::IsRecording(options.source)) return ViewScene(options);
  if (options.history_ticks)
    return absl::InvalidArgumentError("--history-ticks is only for a scene file");
  return is_file ? ViewRecording(options) : ViewWorld(client, options);
}

}  // namespace taut::cli
