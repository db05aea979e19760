// The subcommands that take a world to a file, from one, or back in time.
#include <iostream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/output.h"
#include "client/cli/recording_file.h"
#include "client/cli/save_files.h"
#include "client/cli/support.h"
#include "taut/client/client.h"
#include "taut/importer/importer.h"

namespace taut::cli {
namespace {

using client::Client;

v1::Clock ClockOf(const TransferOptions& options) {
  return options.real_time ? v1::CLOCK_REAL_TIME : v1::CLOCK_MANUAL;
}

void PrintOutcome(const char* verb, const std::string& world, const v1::Version& version) {
  PrintVersion(absl::StrCat(verb, " ", world), world, version);
}

}  // namespace

absl::Status SaveWorld(const Client& client, const std::string& world,
                       const TransferOptions& options) {
  const auto save = client.SaveWorld(world, options.history);
  TAUT_RETURN_IF_ERROR(save.status());
  TAUT_RETURN_IF_ERROR(WriteSave(options.file, save->data()));
  PrintOutcome("saved", world, save->version());
  return absl::OkStatus();
}

absl::Status LoadWorld(const Client& client, const std::string& world,
                       const TransferOptions& options) {
  const absl::StatusOr<std::string> save = ReadSave(options.file);
  TAUT_RETURN_IF_ERROR(save.status());
  const auto loaded = client.LoadWorld(world, *save, ClockOf(options), options.replace);
  TAUT_RETURN_IF_ERROR(WithFileName(options.file, "data", loaded.status()));
  PrintOutcome("loaded", world, loaded->version());
  if (loaded->has_upgrade()) {
    (IsJsonOutput() ? std::cerr : std::cout)
        << "it is from simulation version " << loaded->upgrade().from_simulation_version()
        << ": it has every object and setting, but its hashes differ from those it had\n";
  }
  return absl::OkStatus();
}

absl::Status ForkWorld(const Client& client, const std::string& world,
                       const TransferOptions& options) {
  v1::ForkWorldRequest request;
  request.set_world(world);
  request.set_new_world(options.new_world);
  request.set_clock(ClockOf(options));
  request.set_history(options.history);
  const auto forked = client.Call(request);
  TAUT_RETURN_IF_ERROR(forked.status());
  PrintOutcome("created", options.new_world, forked->world().version());
  return absl::OkStatus();
}

absl::Status ExportScene(const Client& client, const std::string& world,
                         const TransferOptions& options) {
  absl::StatusOr<v1::Scene> scene = client.ExportScene(world);
  TAUT_RETURN_IF_ERROR(scene.status());
  const importer::Level level{*std::move(scene)};
  TAUT_RETURN_IF_ERROR(importer::SaveScene(level, options.file));
  PrintResult(absl::StrFormat("exported %s: bodies %d, constraints %d\n", Printable(world),
                              level.scene.bodies_size(), level.scene.constraints_size()),
              {{"name", world},
               {"bodies", level.scene.bodies_size()},
               {"constraints", level.scene.constraints_size()}});
  return absl::OkStatus();
}

absl::Status RecordWorld(const Client& client, const std::string& world,
                         const TransferOptions& options) {
  if (IsJsonOutput())
    TAUT_RETURN_IF_ERROR(CheckNotSameFile("--output", options.file, "/dev/stdout", "the JSON"));
  const auto started = RecordingFile::Start(client, world, options.file, options.ticks);
  TAUT_RETURN_IF_ERROR(started.status());
  RecordingFile& file = **started;
  CatchInterruptsWithDeadline();
  // The file may be standard output.
  std::cerr << "recording " + Printable(world) + "\n";

  while (!file.Reached(RecordingFile::kNever)) {
    if (!Interrupted()) continue;
    // What has happened by now may still be on its way. If the world or the server is gone, so is
    // the recording's own end, which says whether it is whole.
    const absl::StatusOr<v1::World> now = client.GetWorld(world);
    file.CatchUp(now.ok() ? now->version().revision() : RecordingFile::kNever).IgnoreError();
    break;
  }
  TAUT_RETURN_IF_ERROR(file.Finish());
  std::cerr << absl::StrFormat("recorded %s from tick %d to %s\n", Printable(world),
                               file.first().tick(), Describe(file.last()));
  PrintResult("",
              {{"name", world}, {"first", ToJson(file.first())}, {"version", ToJson(file.last())}});
  return absl::OkStatus();
}

absl::Status RewindWorld(const Client& client, const std::string& world, uint64_t tick) {
  const auto rewound = client.Rewind(world, tick);
  TAUT_RETURN_IF_ERROR(rewound.status());
  PrintOutcome("rewound", world, rewound->version());
  return absl::OkStatus();
}

}  // namespace taut::cli
