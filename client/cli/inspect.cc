// The subcommands that describe a server, a world or a scene file.
#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/build_scene.h"
#include "client/cli/commands.h"
#include "client/cli/feedback.h"
#include "client/cli/names.h"
#include "client/cli/output.h"
#include "client/cli/support.h"
#include "taut/client/scene_file.h"

namespace taut::cli {
namespace {

using client::Client;

bool NeedsUploads(const v1::Scene& scene) {
  return std::ranges::any_of(scene.shapes(), &v1::Shape::has_upload) ||
         std::ranges::any_of(scene.prefabs(),
                             [](const v1::Prefab& prefab) { return NeedsUploads(prefab.scene()); });
}

void PrintObject(const google::protobuf::Message& message) {
  PrintResult(message.DebugString(), ToJson(message));
}

template <typename Request>
absl::Status ShowObject(const Client& client, const std::string& world,
                        const absl::StatusOr<uint32_t>& id) {
  TAUT_RETURN_IF_ERROR(id.status());
  Request request;
  request.set_world(world);
  request.set_id(*id);
  const auto reply = client.Call(request);
  if (reply.ok()) PrintObject(*reply);
  return reply.status();
}

}  // namespace

absl::Status ShowServer(const Client& client) {
  const auto server = client.Call(v1::GetServerRequest());
  TAUT_RETURN_IF_ERROR(server.status());
  PrintResult(absl::StrFormat("release %s, simulation version %d, %d threads, %s\n",
                              Printable(server->release()), server->simulation_version(),
                              server->threads(), Printable(server->simd())),
              ToJson(*server));
  return absl::OkStatus();
}

absl::Status ShowWorld(const Client& client, const std::string& world, const ShowOptions& options) {
  if (options.body)
    return ShowObject<v1::GetBodyRequest>(client, world, FindBody(client, world, *options.body));
  if (options.constraint) {
    return ShowObject<v1::GetConstraintRequest>(client, world,
                                                FindConstraint(client, world, *options.constraint));
  }
  const absl::StatusOr<v1::World> found = client.GetWorld(world);
  TAUT_RETURN_IF_ERROR(found.status());
  PrintObject(*found);
  return absl::OkStatus();
}

absl::Status ListGroups(const Client& client, const std::string& world) {
  v1::ListGroupsRequest request;
  request.set_world(world);
  std::string text;
  Json groups = Json::array();
  TAUT_RETURN_IF_ERROR(client.ForEachPage(request, [&](const v1::ListGroupsResponse& page) {
    for (int i = 0; i < std::min(page.groups_size(), page.states_size()); ++i) {
      absl::StrAppend(&text, Heading(page.groups(i)), DescribeGroup(page.states(i)), "\n");
      groups.push_back({{"group", ToJson(page.groups(i))}, {"state", ToJson(page.states(i))}});
    }
  }));
  PrintResult(text, {{"groups", groups}});
  return absl::OkStatus();
}

absl::Status CheckScene(const std::string& path) {
  const absl::StatusOr<v1::Scene> scene = client::LoadScene(path);
  TAUT_RETURN_IF_ERROR(scene.status());
  std::string verdict = "it names uploads, so only their server can check its values";
  if (!NeedsUploads(*scene)) {
    const absl::StatusOr<LocalWorld> world = BuildScene(*scene, path);
    TAUT_RETURN_IF_ERROR(world.status());
    const WorldCounts counts = world->world().counts();
    verdict = absl::StrFormat("bodies %d, constraints %d, hash %s", counts.bodies,
                              counts.constraints, Hex(world->version().hash()));
  }
  PrintResult(absl::StrCat(Printable(path), ": ", verdict, "\n"),
              IsJsonOutput() ? ToJson(*scene) : Json());
  return absl::OkStatus();
}

}  // namespace taut::cli
