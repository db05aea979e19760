// What each subcommand of `taut` does, once its arguments are parsed.
#ifndef TAUT_CLIENT_CLI_COMMANDS_H_
#define TAUT_CLIENT_CLI_COMMANDS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cli/watch.h"
#include "taut/client/client.h"
#include "taut/importer/report.h"

namespace taut::cli {

struct RunOptions {
  std::string scene;  // or a save
  uint64_t ticks = 0;
  std::optional<std::string> server;  // a private one if left out
  client::Credentials credentials;
  std::optional<int> threads;
  std::optional<std::string> simd;
  std::optional<std::string> poses;
  uint64_t every = 1;
  std::optional<std::string> record;
  uint32_t history_ticks = 0;
};

struct ImportOptions {
  std::string file;
  std::string output;
  importer::Options settings;
};

// Each command takes some of these.
struct TransferOptions {
  std::string file;
  std::string new_world;
  bool history = false;
  bool real_time = false;
  bool replace = false;
  std::optional<uint64_t> ticks;  // to stop after
};

struct ReplayOptions {
  std::string file;
  std::optional<uint64_t> tick, revision;  // to stop at
  bool events = false, trace = false;
  std::optional<std::string> body;  // its id or name
  std::optional<std::string> poses, save;
};

struct DiffOptions {
  std::string a, b;
  uint64_t most = 20;
  double tolerance = 0;  // m and rad
};

struct ShowOptions {
  std::optional<std::string> body, constraint;  // an id or a name, in place of the world
};

// The exit status of a command that compares.
enum class Verdict : uint8_t { kSame = 0, kDifferent = 1, kTrouble = 2, kUnverified = 3 };

// What is left out stays as it is.
struct QualityOptions {
  std::optional<int> multiplier;
  std::optional<std::string> solver;         // "automatic", "iterative" or "direct"
  std::optional<std::string> direct_motors;  // "on" or "off"
  std::optional<std::string> projection;     // "none", "plain" or "shock"
  std::optional<double> tolerance;
  std::optional<uint32_t> work_budget;
  std::optional<std::string> report;  // "on" or "off"
};

absl::Status Run(const RunOptions& options);
absl::Status Import(const ImportOptions& options);
absl::Status CheckScene(const std::string& path);

// For the server to be ready and, unless `world` is empty, to have that world.
absl::Status Wait(const client::Client& client, const std::string& world, absl::Duration timeout);
absl::Status ListWorlds(const client::Client& client);
absl::Status CreateWorld(const client::Client& client, const std::string& world,
                         const std::string& scene_file, bool real_time, uint32_t history_ticks);
absl::Status DeleteWorld(const client::Client& client, const std::string& world);
absl::Status StepWorld(const client::Client& client, const std::string& world, uint32_t ticks);
absl::Status SetClock(const client::Client& client, const std::string& world, v1::Clock clock);

absl::Status ShowServer(const client::Client& client);
absl::Status ShowWorld(const client::Client& client, const std::string& world,
                       const ShowOptions& options);
absl::Status ListGroups(const client::Client& client, const std::string& world);
absl::Status ListRaisedRigs(const client::Client& client, const std::string& world);

absl::Status SaveWorld(const client::Client& client, const std::string& world,
                       const TransferOptions& options);
absl::Status LoadWorld(const client::Client& client, const std::string& world,
                       const TransferOptions& options);
absl::Status ForkWorld(const client::Client& client, const std::string& world,
                       const TransferOptions& options);
absl::Status ExportScene(const client::Client& client, const std::string& world,
                         const TransferOptions& options);
absl::Status RecordWorld(const client::Client& client, const std::string& world,
                         const TransferOptions& options);
absl::Status RewindWorld(const client::Client& client, const std::string& world, uint64_t tick);

absl::StatusOr<Verdict> Replay(const ReplayOptions& options);
absl::StatusOr<Verdict> Diff(const DiffOptions& options);

// In these, `group` is a name or an id.
absl::Status SetQuality(const client::Client& client, const std::string& world,
                        const std::string& group, const QualityOptions& options);
absl::Status ShowFeedback(const client::Client& client, const std::string& world,
                          const std::string& group);
absl::Status ProjectGroup(const client::Client& client, const std::string& world,
                          const std::string& group, bool shock);

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_COMMANDS_H_
