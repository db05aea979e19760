// The `taut` command: its arguments and its exit status.
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <string>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/support.h"
#include "taut/client/client.h"

namespace taut::cli {
namespace {

constexpr int kUsageError = 2;
constexpr uint64_t kMostTicks = 100'000'000;  // a run keeps each tick's time
constexpr uint64_t kMostInt = std::numeric_limits<int>::max();

// Decimal only. CLI11 by itself reads 010 as eight, and -1 as a huge unsigned number.
CLI::Validator Whole(uint64_t least, uint64_t most) {
  const auto normalise = [=](std::string& text) {
    uint64_t value = 0;
    if (!absl::SimpleAtoi(text, &value) || value < least || value > most) {
      return absl::StrCat(text, " is not a whole number from ", least, " to ", most);
    }
    text = absl::StrCat(value);
    return std::string();
  };
  return {normalise, ""};
}

struct Arguments {
  std::string server = client::kDefaultAddress;
  std::string world;
  std::string scene;
  bool real_time = false;
  std::string group;
  int multiplier = 1;
  RunOptions run;
  WatchOptions watch;
};

void AddRun(CLI::App& app, RunOptions& options, absl::Status& status) {
  CLI::App& run = *app.add_subcommand("run", "Step a scene as fast as it goes, and time it");
  run.add_option("scene", options.scene, "A scene file")->required();
  run.add_option("--ticks", options.ticks, "How many ticks to run")
      ->required()
      ->transform(Whole(1, kMostTicks));
  run.add_option("--server", options.server, "HOST:PORT or unix:PATH; default: a private server");
  run.add_option("--threads", options.threads, "Default: one for each core")
      ->transform(Whole(1, kMostInt));
  run.add_option("--simd", options.simd, "Default: the best that the CPU has")
      ->check(CLI::IsMember({"scalar", "avx2", "avx512", "neon"}));
  CLI::Option* poses =
      run.add_option("--poses", options.poses, "Write dynamic bodies' states to this CSV file");
  run.add_option("--every", options.every, "Write them after every Mth tick; default: 1")
      ->needs(poses)
      ->transform(Whole(1, kMostTicks));
  run.add_flag("--json", options.json, "Print the result as one line of JSON");
  run.callback([&] { status = Run(options); });
}

void AddServerCommands(CLI::App& app, Arguments& given, absl::Status& status) {
  const auto add = [&](const char* name, const char* description) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, description);
    command.add_option("--server", given.server, "HOST:PORT or unix:PATH")->capture_default_str();
    return command;
  };
  const auto add_for_world = [&](const char* name, const char* description) -> CLI::App& {
    CLI::App& command = add(name, description);
    command.add_option("world", given.world, "The world's name")->required();
    return command;
  };

  add("worlds", "List a server's worlds").callback([&] { status = ListWorlds(given.server); });

  CLI::App& create = add_for_world("create", "Create a world from a scene");
  create.add_option("scene", given.scene, "A scene file")->required();
  create.add_flag("--real-time", given.real_time, "Let it tick by itself");
  create.callback(
      [&] { status = CreateWorld(given.server, given.world, given.scene, given.real_time); });

  CLI::App& watch = add_for_world("watch", "Print a world's progress and its events");
  watch.add_option("--every", given.watch.every, "Ticks between lines; default: 30")
      ->transform(Whole(1, kMostTicks));
  watch.add_option("--ticks", given.watch.ticks, "Stop after this many ticks")
      ->transform(Whole(0, kMostTicks));
  watch.add_option("--body", given.watch.body, "Also print the position of the body with this id")
      ->transform(Whole(1, std::numeric_limits<uint32_t>::max()));
  watch.callback([&] { status = Watch(given.server, given.world, given.watch); });

  CLI::App& quality = add_for_world("quality", "Set a group's quality");
  quality.add_option("group", given.group, "The group's id or name")->required();
  quality.add_option("--multiplier", given.multiplier, "Iterations for each of the world's")
      ->required()
      ->transform(Whole(1, kMostInt));
  quality.callback(
      [&] { status = SetQuality(given.server, given.world, given.group, given.multiplier); });

  add_for_world("delete", "Delete a world").callback([&] {
    status = DeleteWorld(given.server, given.world);
  });
}

// gRPC's own message for a failed connection does not say to where.
std::string Explain(const absl::Status& status, const std::string& server) {
  const absl::string_view message = status.message();
  if (!absl::IsUnavailable(status) || !absl::StartsWith(message, "failed to connect")) {
    return static_cast<std::string>(message);
  }
  return absl::StrCat("cannot reach ", server, "; is tautd running there? (", message, ")");
}

int Main(int argc, char** argv) {
  CLI::App app("Runs scenes, and manages the worlds of a tautd.", "taut");
  app.set_version_flag("--version", TAUT_RELEASE);
  app.require_subcommand(1);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return absl::StrCat("taut: ", Printable(error.what()), "\nRun with --help for the usage.\n");
  });
  Arguments given;
  absl::Status status;
  AddRun(app, given.run, status);
  AddServerCommands(app, given, status);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : kUsageError;
  }

  if (!std::cout.flush()) status.Update(absl::DataLossError("cannot write to standard output"));
  if (status.ok()) return EXIT_SUCCESS;
  std::cerr << "taut: " << Printable(Explain(status, given.run.server.value_or(given.server)))
            << '\n';
  return EXIT_FAILURE;
}

}  // namespace
}  // namespace taut::cli

int main(int argc, char** argv) {
  try {
    return taut::cli::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "taut: " << taut::cli::Printable(error.what()) << '\n';
    return EXIT_FAILURE;
  }
}
