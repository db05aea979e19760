// The subcommands that wait for a server, and list, create, step and delete its worlds.
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/cli/commands.h"
#include "client/cli/events.h"
#include "client/cli/output.h"
#include "client/cli/support.h"
#include "taut/client/client.h"
#include "taut/client/scene_file.h"

namespace taut::cli {

using client::Client;

namespace {

std::string RowOf(const v1::World& world) {
  const std::string name = Printable(world.name());
  // A world that could not be recovered has no settings, and its figures are only zeros.
  if (!world.has_settings()) return absl::StrFormat("%-24s NOT SERVED\n", name);
  return absl::StrFormat("%-24s %-9s %6g %10d %8d %11d %8d  %s\n", name,
                         world.clock() == v1::CLOCK_REAL_TIME ? "real-time" : "manual",
                         world.settings().tick_rate(), world.version().tick(),
                         world.counts().bodies(), world.counts().constraints(), world.overruns(),
                         Hex(world.version().hash()));
}

absl::Status AwaitReady(const Client& client, const std::string& world, absl::Duration timeout) {
  constexpr absl::Duration kInterval = absl::Milliseconds(50);
  const absl::Time deadline = absl::Now() + timeout;
  TAUT_RETURN_IF_ERROR(client.RoutedTo(world).WithTimeout(timeout).WaitUntilReady());
  if (world.empty()) return absl::OkStatus();
  absl::Status obstacle = absl::UnavailableError(absl::StrCat("no answer came about ", world));
  while (absl::Now() < deadline) {
    absl::Status status = client.WithTimeout(deadline - absl::Now()).GetWorld(world).status();
    if (absl::IsDeadlineExceeded(status)) break;
    if (!absl::IsNotFound(status) && !absl::IsUnavailable(status)) return status;
    obstacle = std::move(status);
    absl::SleepFor(kInterval);
  }
  return obstacle;
}

}  // namespace

absl::Status Wait(const Client& client, const std::string& world, absl::Duration timeout) {
  TAUT_RETURN_IF_ERROR(AwaitReady(client, world, timeout));
  PrintResult("", {{"ready", true}});
  return absl::OkStatus();
}

absl::Status ListWorlds(const Client& client) {
  Json worlds = Json::array();
  std::string table = absl::StrFormat("%-24s %-9s %6s %10s %8s %11s %8s  %s\n", "NAME", "CLOCK",
                                      "HZ", "TICK", "BODIES", "CONSTRAINTS", "OVERRUNS", "HASH");
  TAUT_RETURN_IF_ERROR(client.ForEachPage(v1::ListWorldsRequest(), [&](const auto& page) {
    for (const v1::World& world : page.worlds()) {
      worlds.push_back(ToJson(world));
      table += RowOf(world);
      for (const auto& [label, text] :
           {std::pair("storage error", world.storage_error()), std::pair("held", world.hold()),
            std::pair("halted", world.halted())}) {
        if (!text.empty()) absl::StrAppendFormat(&table, "  %s: %s\n", label, Printable(text));
      }
    }
  }));
  PrintResult(table, {{"worlds", worlds}});
  return absl::OkStatus();
}

absl::Status CreateWorld(const Client& client, const std::string& world,
                         const std::string& scene_file, bool real_time, uint32_t history_ticks) {
  absl::StatusOr<v1::Scene> scene = client::LoadScene(scene_file);
  TAUT_RETURN_IF_ERROR(scene.status());
  const absl::StatusOr<v1::World> created = client.CreateWorld(
      world, *std::move(scene), real_time ? v1::CLOCK_REAL_TIME : v1::CLOCK_MANUAL, history_ticks);
  TAUT_RETURN_IF_ERROR(client::BlameSceneFile(scene_file, created.status()));
  PrintResult(absl::StrFormat("created %s: bodies %d, constraints %d\n", Printable(world),
                              created->counts().bodies(), created->counts().constraints()),
              ToJson(*created));
  return absl::OkStatus();
}

absl::Status DeleteWorld(const Client& client, const std::string& world) {
  TAUT_RETURN_IF_ERROR(client.DeleteWorld(world));
  PrintResult("", {{"name", world}});
  return absl::OkStatus();
}

absl::Status StepWorld(const Client& client, const std::string& world, uint32_t ticks) {
  v1::StepRequest request;
  request.set_world(world);
  request.set_ticks(ticks);
  request.set_report(v1::REPORT_EVENTS_ONLY);
  const absl::StatusOr<v1::StepResponse> reply = client.Call(request);
  TAUT_RETURN_IF_ERROR(reply.status());
  std::string text;
  for (const std::string& line : DescribeEvents(reply->changes()))
    absl::StrAppend(&text, line, "\n");
  absl::StrAppend(&text, "stepped ", Printable(world), ": ", Describe(reply->version()), "\n");
  Json json = EventsToJson(reply->version(), reply->changes());
  json["name"] = world;
  PrintResult(text, json);
  if (!reply->has_halted()) return absl::OkStatus();
  return absl::ResourceExhaustedError(reply->halted().message());
}

absl::Status SetClock(const Client& client, const std::string& world, v1::Clock clock) {
  v1::UpdateWorldRequest request;
  request.set_world(world);
  request.set_clock(clock);
  const absl::StatusOr<v1::UpdateWorldResponse> reply = client.Call(request);
  TAUT_RETURN_IF_ERROR(reply.status());
  PrintResult(absl::StrFormat("%s %s: %s\n", clock == v1::CLOCK_MANUAL ? "paused" : "resumed",
                              Printable(world), Describe(reply->world().version())),
              ToJson(reply->world()));
  return absl::OkStatus();
}

}  // namespace taut::cli
