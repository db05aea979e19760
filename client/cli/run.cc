// `taut run`: steps a scene or a save as fast as it goes, and reports the server's times.
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <memory>
#include <numeric>
#include <random>
#include <utility>
#include <variant>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/events.h"
#include "client/cli/output.h"
#include "client/cli/pose_file.h"
#include "client/cli/recording_file.h"
#include "client/cli/save_files.h"
#include "client/cli/support.h"
#include "server/simulation/save/layout.h"
#include "taut/client/client.h"
#include "taut/client/private_server.h"
#include "taut/client/scene_file.h"

namespace taut::cli {
namespace {

using client::Client;

// A request holds about this much work: the client sleeps through it and ticks run back to back,
// yet progress shows and Ctrl-C is heard.
constexpr double kRequestMs = 250;
constexpr double kMaxTicksPerRequest = 10'000;
constexpr size_t kEventsShown = 10;

using Start = std::variant<v1::Scene, std::string>;  // the second is a save

struct Outcome {
  std::vector<float> tick_ms;
  uint64_t hash = 0;
  uint64_t events = 0;
  std::vector<std::string> first_events;
};

absl::Status CheckOutputs(const RunOptions& options) {
  TAUT_RETURN_IF_ERROR(CheckNotSameFile("--poses", options.poses, options.scene, "the scene"));
  TAUT_RETURN_IF_ERROR(CheckNotSameFile("--record", options.record, options.scene, "the scene"));
  if (IsJsonOutput())
    TAUT_RETURN_IF_ERROR(CheckNotSameFile("--poses", options.poses, "/dev/stdout", "the JSON"));
  if (options.poses)
    TAUT_RETURN_IF_ERROR(CheckNotSameFile("--record", options.record, *options.poses, "the poses"));
  return CheckNotSameFile("--record", options.record, "/dev/stdout",
                          "the report on standard output");
}

absl::Status CheckServer(const RunOptions& options, const v1::GetServerResponse& server) {
  if (options.threads && std::cmp_not_equal(*options.threads, server.threads())) {
    return absl::FailedPreconditionError(absl::StrCat(
        "--threads is ", *options.threads, ", but the server runs with ", server.threads()));
  }
  if (options.simd && *options.simd != server.simd()) {
    return absl::FailedPreconditionError(
        absl::StrCat("--simd is ", *options.simd, ", but the server runs with ", server.simd()));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<PoseFile>> OpenPoses(const RunOptions& options, const Client& client,
                                                  const std::string& world) {
  if (!options.poses) return std::nullopt;
  v1::ListBodiesRequest request;
  request.set_world(world);
  std::vector<uint32_t> dynamic;
  TAUT_RETURN_IF_ERROR(client.ForEachPage(request, [&](const v1::ListBodiesResponse& page) {
    for (const v1::BodyInfo& info : page.bodies()) {
      if (info.body().motion() == v1::MOTION_DYNAMIC) dynamic.push_back(info.body().id());
    }
  }));
  absl::StatusOr<PoseFile> file = PoseFile::Create(*options.poses, std::move(dynamic));
  TAUT_RETURN_IF_ERROR(file.status());
  return *std::move(file);
}

// Null unless it is asked for.
absl::StatusOr<std::unique_ptr<RecordingFile>> OpenRecording(const RunOptions& options,
                                                             const Client& client,
                                                             const std::string& world) {
  if (!options.record) return nullptr;
  return RecordingFile::Start(client, world, *options.record, std::nullopt);
}

void Record(const v1::StepResponse& response, Outcome& outcome) {
  outcome.tick_ms.insert(outcome.tick_ms.end(), response.tick_ms().begin(),
                         response.tick_ms().end());
  outcome.hash = response.version().hash();
  outcome.events += response.changes().events_size() + response.changes().lost_events();
  for (std::string& line : DescribeEvents(response.changes())) {
    if (outcome.first_events.size() < kEventsShown) outcome.first_events.push_back(std::move(line));
  }
}

absl::StatusOr<Outcome> StepAll(const RunOptions& options, const Client& client,
                                const v1::World& world, std::optional<PoseFile>& poses,
                                RecordingFile* recording) {
  const bool show_progress = isatty(STDERR_FILENO) != 0;
  const absl::Cleanup erase_progress = [&] {
    if (show_progress) std::cerr << "\r\033[K";
  };
  Outcome outcome;
  v1::StepRequest request;
  request.set_world(world.name());
  const uint64_t first = world.version().tick();
  for (uint64_t done = 0, stride = 1; done < options.ticks;) {
    if (Interrupted())
      return absl::CancelledError(absl::StrCat("interrupted at tick ", first + done));
    uint64_t ticks = std::min(stride, options.ticks - done);
    if (poses) ticks = std::min(ticks, options.every - done % options.every);
    done += ticks;
    const bool wants_poses = poses && done % options.every == 0;
    request.set_ticks(ticks);
    request.set_report(wants_poses ? v1::REPORT_FULL : v1::REPORT_EVENTS_ONLY);

    const absl::StatusOr<v1::StepResponse> response = client.Call(request);
    TAUT_RETURN_IF_ERROR(response.status());
    if (response->version().tick() != first + done) {
      return absl::AbortedError("another client has stepped this run's world");
    }
    Record(*response, outcome);
    if (wants_poses) TAUT_RETURN_IF_ERROR(poses->Write(first + done, response->changes().bodies()));
    // A run must not leave its recording behind.
    if (recording != nullptr)
      TAUT_RETURN_IF_ERROR(recording->CatchUp(response->version().revision()));

    const double mean_ms =
        std::accumulate(response->tick_ms().begin(), response->tick_ms().end(), 0.0) / ticks;
    stride = std::clamp(kRequestMs / mean_ms, 1.0, kMaxTicksPerRequest);
    if (show_progress) {
      std::cerr << absl::StrFormat("\rtick %d of %d, %.3f ms each\033[K", done, options.ticks,
                                   mean_ms);
    }
  }
  return outcome;
}

void Report(const v1::GetServerResponse& server, Outcome outcome) {
  for (const std::string& line : outcome.first_events) std::cerr << line << '\n';
  if (outcome.events > kEventsShown) std::cerr << outcome.events << " events in all\n";

  std::vector<float>& times = outcome.tick_ms;
  std::sort(times.begin(), times.end());
  const double mean = std::accumulate(times.begin(), times.end(), 0.0) / times.size();
  const double p99 = times[(times.size() * 99 + 99) / 100 - 1];  // by nearest rank
  const std::string simd = Printable(server.simd());
  if (IsJsonOutput()) {
    std::cout << absl::StrFormat(
        R"({"ticks": %d, "threads": %d, "simd": "%s", "hash": "%s", "mean_ms": %.6f, )"
        R"("p99_ms": %.6f, "max_ms": %.6f, "events": %d, "simulation_version": %d})"
        "\n",
        times.size(), server.threads(), simd, Hex(outcome.hash), mean, p99, times.back(),
        outcome.events, server.simulation_version());
    return;
  }
  std::cout << absl::StrFormat(
      "ticks    %d\nthreads  %d\nsimd     %s\nhash     %s\n"
      "tick     %.3f ms mean, %.3f ms p99, %.3f ms max\n",
      times.size(), server.threads(), simd, Hex(outcome.hash), mean, p99, times.back());
}

absl::StatusOr<Start> ReadStart(const std::string& path) {
  if (save::BeginsAs(save::kSaveFile, path)) return ReadSave(path);
  return client::LoadScene(path);
}

absl::StatusOr<v1::World> CreateFrom(Start start, const Client& client, const std::string& world,
                                     const RunOptions& options) {
  if (v1::Scene* scene = std::get_if<v1::Scene>(&start)) {
    auto created =
        client.CreateWorld(world, std::move(*scene), v1::CLOCK_MANUAL, options.history_ticks);
    TAUT_RETURN_IF_ERROR(client::BlameSceneFile(options.scene, created.status()));
    return created;
  }
  auto loaded = client.LoadWorld(world, std::get<std::string>(start));
  TAUT_RETURN_IF_ERROR(WithFileName(options.scene, "data", loaded.status()));
  return loaded;
}

absl::Status SetHistory(const Client& client, const v1::World& world, uint32_t ticks) {
  if (ticks == 0 || ticks == world.history_ticks()) return absl::OkStatus();
  v1::UpdateWorldRequest request;
  request.set_world(world.name());
  request.set_history_ticks(ticks);
  return client.Call(request).status();
}

absl::Status RunOn(const Client& client, const RunOptions& options, Start start) {
  std::random_device random;
  const std::string world = absl::StrFormat("run-%08x%08x", random(), random());
  const auto server = client.RoutedTo(world).Call(v1::GetServerRequest());
  TAUT_RETURN_IF_ERROR(server.status());
  TAUT_RETURN_IF_ERROR(CheckServer(options, *server));

  CatchInterruptsWithDeadline();  // so that the run can delete its world
  const absl::StatusOr<v1::World> created = CreateFrom(std::move(start), client, world, options);
  TAUT_RETURN_IF_ERROR(created.status());
  const absl::Cleanup delete_world = [&] { client.DeleteWorld(world).IgnoreError(); };
  TAUT_RETURN_IF_ERROR(SetHistory(client, *created, options.history_ticks));

  auto poses = OpenPoses(options, client, world);
  TAUT_RETURN_IF_ERROR(poses.status());
  const auto recording = OpenRecording(options, client, world);
  TAUT_RETURN_IF_ERROR(recording.status());
  absl::StatusOr<Outcome> outcome = StepAll(options, client, *created, *poses, recording->get());
  TAUT_RETURN_IF_ERROR(outcome.status());
  if (*recording != nullptr) TAUT_RETURN_IF_ERROR((*recording)->Finish());
  Report(*server, *std::move(outcome));
  return absl::OkStatus();
}

}  // namespace

absl::Status Run(const RunOptions& options) {
  absl::StatusOr<Start> start = ReadStart(options.scene);
  TAUT_RETURN_IF_ERROR(start.status());
  TAUT_RETURN_IF_ERROR(CheckOutputs(options));
  if (options.server) {
    const absl::StatusOr<Client> client = Client::Connect(*options.server, options.credentials);
    TAUT_RETURN_IF_ERROR(client.status());
    return RunOn(*client, options, *std::move(start));
  }

  auto server = client::PrivateServer::Start({.threads = options.threads, .simd = options.simd});
  TAUT_RETURN_IF_ERROR(server.status());
  absl::Status status = RunOn(Client(server->address()), options, *std::move(start));
  // If the server died, that explains whatever the run saw.
  TAUT_RETURN_IF_ERROR(server->Stop());
  return status;
}

}  // namespace taut::cli
