// What each subcommand of `taut` does, once its arguments are parsed.
#ifndef TAUT_CLIENT_CLI_COMMANDS_H_
#define TAUT_CLIENT_CLI_COMMANDS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "taut/importer/report.h"

namespace taut::cli {

struct RunOptions {
  std::string scene;
  uint64_t ticks = 0;
  std::optional<std::string> server;  // a private one if left out
  std::optional<int> threads;
  std::optional<std::string> simd;
  std::optional<std::string> poses;
  uint64_t every = 1;
  std::optional<std::string> record;
  uint32_t history_ticks = 0;
  bool json = false;
};

struct ImportOptions {
  std::string file;
  std::string output;
  importer::Options settings;
  bool json = false;
};

struct WatchOptions {
  std::optional<uint64_t> ticks;  // to stop after
  uint64_t every = 30;
  std::optional<uint32_t> body;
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
  bool events = false;
  std::optional<uint32_t> body;
  std::optional<std::string> poses, save;
};

struct DiffOptions {
  std::string a, b;
  uint64_t most = 20;
};

// The exit status of a command that compares.
enum class Verdict : uint8_t { kSame = 0, kDifferent = 1, kTrouble = 2, kUnverified = 3 };

// What is left out stays as it is.
struct QualityOptions {
  std::optional<int> multiplier;
  std::optional<std::string> solver;         // "iterative" or "direct"
  std::optional<std::string> direct_motors;  // "on" or "off"
  std::optional<std::string> projection;     // "none", "plain" or "shock"
  std::optional<double> tolerance;
  std::optional<uint32_t> work_budget;
  std::optional<std::string> report;  // "on" or "off"
};

absl::Status Run(const RunOptions& options);
absl::Status Import(const ImportOptions& options);
absl::Status Watch(const std::string& server, const std::string& world,
                   const WatchOptions& options);

absl::Status ListWorlds(const std::string& server);
absl::Status CreateWorld(const std::string& server, const std::string& world,
                         const std::string& scene_file, bool real_time, uint32_t history_ticks);
absl::Status DeleteWorld(const std::string& server, const std::string& world);

absl::Status SaveWorld(const std::string& server, const std::string& world,
                       const TransferOptions& options);
absl::Status LoadWorld(const std::string& server, const std::string& world,
                       const TransferOptions& options);
absl::Status ForkWorld(const std::string& server, const std::string& world,
                       const TransferOptions& options);
absl::Status ExportScene(const std::string& server, const std::string& world,
                         const TransferOptions& options);
absl::Status RecordWorld(const std::string& server, const std::string& world,
                         const TransferOptions& options);
absl::Status RewindWorld(const std::string& server, const std::string& world, uint64_t tick);

absl::StatusOr<Verdict> Replay(const ReplayOptions& options);
absl::StatusOr<Verdict> Diff(const DiffOptions& options);

// In these, `group` is a name or an id.
absl::Status SetQuality(const std::string& server, const std::string& world,
                        const std::string& group, const QualityOptions& options);
absl::Status ShowFeedback(const std::string& server, const std::string& world,
                          const std::string& group);
absl::Status ProjectGroup(const std::string& server, const std::string& world,
                          const std::string& group, bool shock);

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_COMMANDS_H_
