// The `taut` command: its arguments and its exit status.
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/cli/arguments.h"
#include "client/cli/commands.h"
#include "client/cli/move_arguments.h"
#include "client/cli/output.h"
#include "client/cli/support.h"
#include "client/cli/view_arguments.h"
#include "client/cli/watch_arguments.h"
#include "server/scene_file/nearest_name.h"
#include "taut/client/client.h"

namespace taut::cli {
namespace {

using client::Client;

constexpr int kUsageError = 2;
constexpr char kJsonHelp[] = "Print each result as a line of JSON";
constexpr char kFooter[] =
    "Examples:\n"
    "  taut view scene.json               see a scene run, in a browser\n"
    "  taut create match scene.json       put it on the tautd at 127.0.0.1:8288\n"
    "  taut step match 60 --json          run it for a second\n"
    "\n"
    "Each subcommand has its own --help. The exit status is 0 for success, 2 for a mistake in the\n"
    "arguments' form, and 1 for any other failure. For replay and diff, 1 is a difference and 2 "
    "is\n"
    "any failure; 3 is a recording that was shown but not verified.";

struct Arguments : Session {
  uint32_t timeout_seconds = 30;
  std::string scene;
  bool real_time = false;
  uint32_t history_ticks = 0;
  uint64_t tick = 0;
  std::string group;
  bool shock = false;
  uint32_t ticks = 1;
  ShowOptions show;
  QualityOptions quality;
  RunOptions run;
  ImportOptions model;
  TransferOptions transfer;
  ReplayOptions replay;
  DiffOptions diff;
};

void AddHistory(CLI::App& command, uint32_t& ticks) {
  command.add_option("--history-ticks", ticks, "How many past ticks to keep; default: 0")
      ->transform(Whole(0, kMaxHistoryTicks));
}

void AddRun(CLI::App& app, RunOptions& options, absl::Status& status) {
  CLI::App& run = *app.add_subcommand("run", "Step a scene as fast as it goes, and time it");
  run.add_option("scene", options.scene, "A scene file or a save")->required();
  run.add_option("--ticks", options.ticks, "How many ticks to run")
      ->required()
      ->transform(Whole(1, kMaxTicks));
  run.add_option("--server", options.server, "HOST:PORT or unix:PATH; default: a private server");
  AddCredentials(run, options.credentials);
  run.add_option("--threads", options.threads, "Default: one for each core")
      ->transform(Whole(1, kMaxInt));
  run.add_option("--simd", options.simd, "Default: the best that the CPU has")
      ->check(CLI::IsMember({"scalar", "avx2", "avx512", "neon"}));
  CLI::Option* poses =
      run.add_option("--poses", options.poses, "Write dynamic bodies' states to this CSV file");
  run.add_option("--every", options.every, "Write them after every Mth tick; default: 1")
      ->needs(poses)
      ->transform(Whole(1, kMaxTicks));
  run.add_option("--record", options.record, "Write a recording to this file");
  AddHistory(run, options.history_ticks);
  run.callback([&] { status = Run(options); });
}

void AddImport(CLI::App& app, ImportOptions& options, absl::Status& status) {
  CLI::App& command = *app.add_subcommand("import", "Turn a level, a prop or a robot into a scene");
  importer::Options& settings = options.settings;
  command.add_option("file", options.file, "A glTF, GLB, OBJ, STL or URDF file")->required();
  command.add_option("-o,--output", options.output, "The scene file to write")->required();
  command.add_option("--scale", settings.scale, "Metres for each of the file's units; default: 1")
      ->check(CLI::Number);
  const auto set_up_axis = [&](const std::string& axis) {
    using enum importer::UpAxis;
    settings.up_axis = axis == "x" ? kX : (axis == "y" ? kY : kZ);
  };
  command
      .add_option_function<std::string>("--up-axis", set_up_axis,
                                        "The file's; default: y, or z for URDF")
      ->transform(CLI::IsMember({"x", "y", "z"}, CLI::ignore_case));
  command.add_flag("--merge", settings.merge, "Make one mesh, so that no seam catches a body");
  command.add_option("--first-id", settings.first_id, "Of each kind of object; default: 1")
      ->transform(Whole(1, kMaxInt));
  command.add_flag("--dynamic", settings.dynamic, "Make dynamic props, or free a robot's root");
  command.add_flag("--plain", settings.plain, "Ignore physics extensions and hints in names");
  command
      .add_option("--max-hulls", settings.max_hulls,
                  "For a concave mesh; default: 32, or 8 on a robot")
      ->transform(Whole(1, 256));
  command
      .add_option("--package-path", settings.package_path, "A directory that holds ROS packages")
      ->allow_extra_args(false)
      ->check(CLI::ExistingDirectory);
  command.callback([&] { status = Import(options); });
}

void AddQualitySettings(CLI::App& command, QualityOptions& options) {
  CLI::App& settings = *command.add_option_group("Settings", "What is left out stays as it is");
  settings.require_option(1, 0);
  const CLI::IsMember on_or_off({"on", "off"});
  settings
      .add_option("--multiplier", options.multiplier, "Iterations for each of the world's, to 64")
      ->transform(Whole(1, kMaxInt));
  settings
      .add_option("--solver", options.solver,
                  "Solve rows as the tolerance needs, one at a time, or all at once")
      ->check(CLI::IsMember({"automatic", "iterative", "direct"}));
  settings.add_option("--direct-motors", options.direct_motors, "Put motors in a direct solve")
      ->check(on_or_off);
  settings.add_option("--projection", options.projection, "Close the joints after every tick")
      ->check(CLI::IsMember({"none", "plain", "shock"}));
  settings
      .add_option("--tolerance", options.tolerance,
                  "The largest gap in metres; 0 for none of its own")
      ->check(CLI::Number);
  settings
      .add_option("--work-budget", options.work_budget,
                  "The most work in a tick that the tolerance may ask for; 0 for any")
      ->transform(Whole(0, std::numeric_limits<uint32_t>::max()));
  settings.add_option("--report", options.report, "Put its feedback in replies and streams")
      ->check(on_or_off);
}

void AddServerCommands(CLI::App& app, Arguments& given) {
  CLI::App& wait = AddForServer(
      app, given, "wait", "Wait until a server is ready", [&given](const Client& client) {
        return Wait(client, given.world, absl::Seconds(given.timeout_seconds));
      });
  wait.add_option("world", given.world, "Also wait until this world exists");
  wait.add_option("--timeout", given.timeout_seconds, "Seconds until it gives up; default: 30")
      ->transform(Whole(1, kMaxInt));

  AddForServer(app, given, "worlds", "List a server's worlds", ListWorlds);

  CLI::App& create = AddForWorld(
      app, given, "create", "Create a world from a scene", [&given](const Client& client) {
        return CreateWorld(client, given.world, given.scene, given.real_time, given.history_ticks);
      });
  create.add_option("scene", given.scene, "A scene file")->required();
  create.add_flag("--real-time", given.real_time, "Let it tick by itself");
  AddHistory(create, given.history_ticks);

  AddForWorld(app, given, "delete", "Delete a world",
              [&given](const Client& client) { return DeleteWorld(client, given.world); });
}

void AddClockCommands(CLI::App& app, Arguments& given) {
  AddForWorld(
      app, given, "pause", "Stop a world's clock, so that only steps move it",
      [&given](const Client& client) { return SetClock(client, given.world, v1::CLOCK_MANUAL); });
  AddForWorld(app, given, "resume", "Let a world tick in real time",
              [&given](const Client& client) {
                return SetClock(client, given.world, v1::CLOCK_REAL_TIME);
              });
  AddForWorld(
      app, given, "step", "Run some ticks of a paused world",
      [&given](const Client& client) { return StepWorld(client, given.world, given.ticks); })
      .add_option("ticks", given.ticks, "How many; default: 1")
      ->transform(Whole(1, kMaxTicks));
}

void AddInspections(CLI::App& app, Arguments& given) {
  AddForServer(app, given, "server", "Print a server's release, threads and SIMD level",
               ShowServer);

  CLI::App& show = AddForWorld(
      app, given, "show", "Print a world's settings and state, or one object's",
      [&given](const Client& client) { return ShowWorld(client, given.world, given.show); });
  CLI::Option* body = show.add_option("--body", given.show.body, "The body with this id or name")
                          ->transform(IdOrName());
  show.add_option("--constraint", given.show.constraint, "The constraint with this id or name")
      ->excludes(body)
      ->transform(IdOrName());
}

void AddCheck(CLI::App& app, Arguments& given) {
  CLI::App& check = *app.add_subcommand("check", "Read a scene file, and name its first mistake");
  check.add_option("scene", given.scene, "A scene file")->required();
  check.callback([&given] { given.status = CheckScene(given.scene); });
}

void AddGroupCommands(CLI::App& app, Arguments& given) {
  AddForWorld(app, given, "groups", "List a world's quality groups, and how well each holds",
              [&given](const Client& client) { return ListGroups(client, given.world); });
  AddForWorld(app, given, "rigs", "List the rigs that the tolerance raised, why, and at what cost",
              [&given](const Client& client) { return ListRaisedRigs(client, given.world); });

  const auto add = [&](const char* name, const char* description, Action action) -> CLI::App& {
    CLI::App& command = AddForWorld(app, given, name, description, std::move(action));
    command.add_option("group", given.group, "The group's id or name")->required();
    return command;
  };

  CLI::App& quality = add("quality", "Set a group's quality", [&given](const Client& client) {
    return SetQuality(client, given.world, given.group, given.quality);
  });
  AddQualitySettings(quality, given.quality);

  add("feedback", "Print how well a group holds, and at what cost",
      [&given](const Client& client) { return ShowFeedback(client, given.world, given.group); });

  add("project", "Close a group's joints by moving their bodies", [&given](const Client& client) {
    return ProjectGroup(client, given.world, given.group, given.shock);
  }).add_flag("--shock", given.shock, "Move children alone, from the root outwards");
}

void AddTransfers(CLI::App& app, Arguments& given) {
  TransferOptions& options = given.transfer;
  const auto add = [&](const char* name, const char* description, auto run) -> CLI::App& {
    return AddForWorld(app, given, name, description, [&given, run](const Client& client) {
      return run(client, given.world, given.transfer);
    });
  };

  CLI::App& save = add("save", "Write a world's whole state to a file", SaveWorld);
  save.add_option("-o,--output", options.file, "The file to write")->required();
  save.add_flag("--history", options.history, "Add its history");

  CLI::App& load = add("load", "Create a world from a save", LoadWorld);
  load.add_option("save", options.file, "A save")->required();
  load.add_flag("--real-time", options.real_time, "Let it tick by itself");
  load.add_flag("--replace", options.replace, "Delete a world that has the name");

  CLI::App& fork = add("fork", "Create an exact copy of a world", ForkWorld);
  fork.add_option("new-world", options.new_world, "The copy's name")->required();
  fork.add_flag("--real-time", options.real_time, "Let the copy tick by itself");
  fork.add_flag("--history", options.history, "Copy its history");

  add("export", "Write a world as a scene file", ExportScene)
      .add_option("-o,--output", options.file, "The scene file to write")
      ->required();

  CLI::App& record = add("record", "Record a world until Ctrl-C, or until it ends", RecordWorld);
  record.add_option("-o,--output", options.file, "The file to write")->required();
  record.add_option("--ticks", options.ticks, "Stop after this many ticks")
      ->transform(Whole(0, kMaxTicks));

  CLI::App& rewind = AddForWorld(
      app, given, "rewind", "Take a world back to a tick in its history",
      [&given](const Client& client) { return RewindWorld(client, given.world, given.tick); });
  rewind.add_option("tick", given.tick, "The tick")->required()->transform(Whole(0, kAny));
}

void AddComparisons(CLI::App& app, Arguments& given,
                    std::optional<absl::StatusOr<Verdict>>& verdict) {
  ReplayOptions& options = given.replay;
  CLI::App& replay = *app.add_subcommand("replay", "Run a recording again, and verify it");
  replay.add_option("recording", options.file, "A recording")->required();
  CLI::Option* tick = replay.add_option("--tick", options.tick, "Seek to this tick, and stop")
                          ->transform(Whole(0, kAny));
  replay.add_option("--revision", options.revision, "Seek to this revision, and stop")
      ->excludes(tick)
      ->transform(Whole(0, kAny));
  replay.add_flag("--events", options.events, "Print the events and corrections on the way");
  replay.add_flag("--trace", options.trace, "Also print each tick's hash, and each command");
  replay.add_option("--body", options.body, "Print the body with this id or name, where it stops")
      ->transform(IdOrName());
  replay.add_option("--poses", options.poses, "Write every body's state there to this CSV file");
  replay.add_option("--save", options.save, "Write a save of the world there to this file");
  replay.callback([&] { verdict = Replay(options); });

  CLI::App& diff = *app.add_subcommand("diff", "Say where two saves, or two recordings, differ");
  diff.add_option("a", given.diff.a, "A save or a recording")->required();
  diff.add_option("b", given.diff.b, "Another")->required();
  diff.add_option("--limit", given.diff.most, "The most differences to list; default: 20")
      ->transform(Whole(0, kMaxInt));
  diff.add_option("--tolerance", given.diff.tolerance,
                  "For recordings: the metres and radians by which poses may differ")
      ->check(CLI::Number);
  diff.callback([&] { verdict = Diff(given.diff); });
}

// gRPC's own message for a failed connection does not say to where.
std::string Explain(const absl::Status& status, const std::string& server) {
  const absl::string_view message = status.message();
  if (!absl::IsUnavailable(status) || !absl::StartsWith(message, "failed to connect")) {
    return static_cast<std::string>(message);
  }
  const bool is_there =
      absl::StrContains(message, "andshake") || absl::StrContains(message, "Socket closed") ||
      absl::StrContains(message, "Peer name") || absl::StrContains(message, "reset by peer");
  const char* question = is_there ? "do the --tls flags match its TLS and its certificates?"
                                  : "is tautd running there?";
  return absl::StrCat("cannot reach ", server, "; ", question, " (", message, ")");
}

std::string DescribeMistake(const CLI::App* app, const CLI::Error& error) {
  std::string reason = error.what();
  const std::vector<std::string> unknown = app->remaining();
  if (app->get_subcommands().empty() && !unknown.empty()) {
    std::vector<std::string> names;
    for (const CLI::App* command : app->get_subcommands(nullptr))
      names.push_back(command->get_name());
    reason = absl::StrCat("\"", unknown[0], "\" is not a subcommand",
                          scene_file::SuggestNearest(unknown[0], names));
  }
  return absl::StrCat("taut: ", Printable(reason), "\nRun with --help for the usage.\n");
}

int Main(int argc, char** argv) {
  CLI::App app("Runs and shows scenes and recordings, and manages the worlds of a tautd.", "taut");
  app.set_version_flag("--version", TAUT_RELEASE);
  app.require_subcommand(1);
  app.add_flag_callback("--json", UseJsonOutput, kJsonHelp);
  app.failure_message(DescribeMistake);
  Arguments given;
  absl::Status& status = given.status;
  std::optional<absl::StatusOr<Verdict>> verdict;
  // --help lists the subcommands under the heading that follows them.
  const auto file_under = [&](const char* heading) {
    for (CLI::App* command : app.get_subcommands(nullptr)) {
      if (command->get_group() != app.get_group()) continue;
      command->group(heading);
      command->add_flag_callback("--json", UseJsonOutput, kJsonHelp);
    }
  };
  AddRun(app, given.run, status);
  AddView(app, given);
  AddCheck(app, given);
  AddImport(app, given.model, status);
  AddComparisons(app, given, verdict);
  file_under("Without a server");
  AddServerCommands(app, given);
  AddInspections(app, given);
  AddWatch(app, given);
  AddClockCommands(app, given);
  file_under("A server and its worlds");
  AddGroupCommands(app, given);
  file_under("Quality groups");
  AddTransfers(app, given);
  AddMove(app, given);
  AddRelease(app, given);
  file_under("Copies and the past");
  app.footer([&app] { return app.get_subcommands().empty() ? kFooter : ""; });
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : kUsageError;
  }

  if (verdict) status = verdict->status();
  if (!std::cout.flush()) status.Update(absl::DataLossError("cannot write to standard output"));
  if (status.ok()) return verdict ? static_cast<int>(**verdict) : EXIT_SUCCESS;
  std::cerr << "taut: " << Printable(Explain(status, given.run.server.value_or(given.server)))
            << '\n';
  return verdict ? static_cast<int>(Verdict::kTrouble) : EXIT_FAILURE;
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
