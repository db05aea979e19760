// The subcommands that list, create, change and delete worlds.
#include <iostream>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/support.h"
#include "taut/client/client.h"
#include "taut/client/scene_file.h"

namespace taut::cli {
namespace {

using client::Client;

absl::StatusOr<v1::Group> FindGroup(const Client& client, const std::string& world,
                                    const std::string& name_or_id) {
  v1::ListGroupsRequest request;
  request.set_world(world);
  std::vector<v1::Group> by_id;
  std::vector<v1::Group> by_name;
  TAUT_TRY(client.ForEachPage(request, [&](const v1::ListGroupsResponse& page) {
    for (const v1::Group& group : page.groups()) {
      if (absl::StrCat(group.id()) == name_or_id) by_id.push_back(group);
      if (group.name() == name_or_id) by_name.push_back(group);
    }
  }));
  if (!by_id.empty()) return by_id[0];
  if (by_name.size() == 1) return by_name[0];
  if (by_name.empty()) {
    return absl::NotFoundError(
        absl::StrCat(world, " has no group with the id or name \"", name_or_id, "\""));
  }
  const auto id = [](std::string* out, const v1::Group& group) {
    absl::StrAppend(out, group.id());
  };
  return absl::InvalidArgumentError(absl::StrCat("groups ", absl::StrJoin(by_name, ", ", id),
                                                 " are all named \"", name_or_id,
                                                 "\"; give an id"));
}

}  // namespace

absl::Status ListWorlds(const std::string& server) {
  std::string table = absl::StrFormat("%-24s %-9s %6s %10s %8s %11s %8s  %s\n", "NAME", "CLOCK",
                                      "HZ", "TICK", "BODIES", "CONSTRAINTS", "OVERRUNS", "HASH");
  TAUT_TRY(Client(server).ForEachPage(v1::ListWorldsRequest(), [&](const auto& page) {
    for (const v1::World& world : page.worlds()) {
      absl::StrAppendFormat(
          &table, "%-24s %-9s %6g %10d %8d %11d %8d  %s\n", Printable(world.name()),
          world.clock() == v1::CLOCK_REAL_TIME ? "real-time" : "manual",
          world.settings().tick_rate(), world.version().tick(), world.counts().bodies(),
          world.counts().constraints(), world.overruns(), Hex(world.version().hash()));
    }
  }));
  std::cout << table;
  return absl::OkStatus();
}

absl::Status CreateWorld(const std::string& server, const std::string& world,
                         const std::string& scene_file, bool real_time) {
  absl::StatusOr<v1::Scene> scene = client::LoadScene(scene_file);
  TAUT_TRY(scene.status());
  const absl::StatusOr<v1::World> created = Client(server).CreateWorld(
      world, *std::move(scene), real_time ? v1::CLOCK_REAL_TIME : v1::CLOCK_MANUAL);
  TAUT_TRY(BlameSceneFile(scene_file, created.status()));
  std::cout << absl::StrFormat("created %s: bodies %d, constraints %d\n", Printable(world),
                               created->counts().bodies(), created->counts().constraints());
  return absl::OkStatus();
}

absl::Status DeleteWorld(const std::string& server, const std::string& world) {
  return Client(server).DeleteWorld(world);
}

absl::Status SetQuality(const std::string& server, const std::string& world,
                        const std::string& group, int multiplier) {
  const Client client(server);
  const absl::StatusOr<v1::Group> found = FindGroup(client, world, group);
  TAUT_TRY(found.status());
  v1::Batch batch;
  v1::Group& patch = *batch.add_commands()->mutable_update_group()->mutable_group();
  patch.set_id(found->id());
  patch.set_multiplier(multiplier);
  TAUT_TRY(client.Apply(world, std::move(batch)).status());
  std::cout << absl::StrFormat("group %d \"%s\": multiplier %d, was %d\n", found->id(),
                               Printable(found->name()), multiplier, found->multiplier());
  return absl::OkStatus();
}

}  // namespace taut::cli
