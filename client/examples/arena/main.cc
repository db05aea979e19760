// A headless game server: 32 scripted players run laps of an imported level, and shoot each other.
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "client/examples/arena/match.h"
#include "taut/client/client.h"
#include "taut/client/private_server.h"
#include "taut/client/scene_file.h"
#include "taut/importer/importer.h"

ABSL_FLAG(std::string, data, "client/examples/arena", "where level.obj and pieces.json are");
ABSL_FLAG(std::string, server, "", "the address of a tautd; the default is a private one");
ABSL_FLAG(uint16_t, seconds, 60, "of play");
ABSL_FLAG(bool, real_time, false, "keep to the server's clock, instead of running flat out");

namespace arena {
namespace {

namespace v1 = taut::v1;

constexpr char kWorld[] = "arena";
constexpr int kPlayers = 32;
constexpr uint32_t kLevelPrefab = 3, kLevelIdBase = 100;

// As a prefab, the level keeps its ids apart from the pieces', and can be swapped for another.
void AddLevel(v1::Scene level, v1::Scene& scene) {
  v1::Prefab& prefab = *scene.add_prefabs();
  prefab.set_id(kLevelPrefab);
  *prefab.mutable_scene() = std::move(level);
  v1::Spawn& spawn = *scene.add_spawns();
  spawn.set_prefab(kLevelPrefab);
  spawn.set_id_base(kLevelIdBase);
}

absl::Status Play(const taut::client::Client& client, Match& match) {
  taut::client::StepStream stream = client.OpenStepStream();
  v1::Version version;
  for (int tick = 0; tick < absl::GetFlag(FLAGS_seconds) * kTickRate; ++tick) {
    v1::StepRequest request = match.NextRequest();
    request.set_world(kWorld);
    // A real-time world replies after its next tick, which paces this loop.
    if (!absl::GetFlag(FLAGS_real_time)) request.set_ticks(1);
    const absl::StatusOr<v1::StepResponse> reply = stream.Step(std::move(request));
    if (!reply.ok()) return reply.status();
    if (absl::Status status = match.Observe(*reply); !status.ok()) return status;
    version = reply->version();
  }
  for (const auto& [what, count] : match.Tally()) std::printf("%s: %d\n", what.c_str(), count);
  std::printf("world ticks: %" PRIu64 "\n", version.tick());
  return absl::OkStatus();
}

absl::Status RunOn(const std::string& address) {
  const std::string data = absl::GetFlag(FLAGS_data);
  absl::StatusOr<v1::Scene> scene = taut::client::LoadScene(data + "/pieces.json");
  if (!scene.ok()) return scene.status();
  absl::StatusOr<taut::importer::Level> level =
      taut::importer::Import(data + "/level.obj", {.merge = true});
  if (!level.ok()) return level.status();
  AddLevel(std::move(level->scene), *scene);

  const taut::client::Client client(address);
  const v1::Clock clock = absl::GetFlag(FLAGS_real_time) ? v1::CLOCK_REAL_TIME : v1::CLOCK_MANUAL;
  absl::Status status = client.CreateWorld(kWorld, *std::move(scene), clock).status();
  if (!status.ok()) return status;
  Match match(kPlayers, level->report);
  status = Play(client, match);
  status.Update(client.DeleteWorld(kWorld));
  return status;
}

absl::Status Run() {
  if (const std::string address = absl::GetFlag(FLAGS_server); !address.empty())
    return RunOn(address);
  const auto server = taut::client::PrivateServer::Start();
  return server.ok() ? RunOn(server->address()) : server.status();
}

}  // namespace
}  // namespace arena

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  const absl::Status status = arena::Run();
  if (status.ok()) return EXIT_SUCCESS;
  std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return EXIT_FAILURE;
}
