// The subcommands that wait for a server, and list, create and delete its worlds.
#include <iostream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/cli/commands.h"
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

}  // namespace

absl::Status Wait(const Client& client, const std::string& world, absl::Duration timeout) {
  constexpr absl::Duration kInterval = absl::Milliseconds(50);
  const absl::Time deadline = absl::Now() + timeout;
  TAUT_TRY(client.RoutedTo(world).WithTimeout(timeout).WaitUntilReady());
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

absl::Status ListWorlds(const Client& client) {
  std::string table = absl::StrFormat("%-24s %-9s %6s %10s %8s %11s %8s  %s\n", "NAME", "CLOCK",
                                      "HZ", "TICK", "BODIES", "CONSTRAINTS", "OVERRUNS", "HASH");
  TAUT_TRY(client.ForEachPage(v1::ListWorldsRequest(), [&](const auto& page) {
    for (const v1::World& world : page.worlds()) {
      table += RowOf(world);
      for (const auto& [label, text] :
           {std::pair("storage error", world.storage_error()), std::pair("held", world.hold()),
            std::pair("halted", world.halted())}) {
        if (!text.empty()) absl::StrAppendFormat(&table, "  %s: %s\n", label, Printable(text));
      }
    }
  }));
  std::cout << table;
  return absl::OkStatus();
}

absl::Status CreateWorld(const Client& client, const std::string& world,
                         const std::string& scene_file, bool real_time, uint32_t history_ticks) {
  absl::StatusOr<v1::Scene> scene = client::LoadScene(scene_file);
  TAUT_TRY(scene.status());
  const absl::StatusOr<v1::World> created = client.CreateWorld(
      world, *std::move(scene), real_time ? v1::CLOCK_REAL_TIME : v1::CLOCK_MANUAL, history_ticks);
  TAUT_TRY(BlameFile(scene_file, "scene", created.status()));
  std::cout << absl::StrFormat("created %s: bodies %d, constraints %d\n", Printable(world),
                               created->counts().bodies(), created->counts().constraints());
  return absl::OkStatus();
}

absl::Status DeleteWorld(const Client& client, const std::string& world) {
  return client.DeleteWorld(world);
}

}  // namespace taut::cli
