// What each subcommand of `taut` does, once its arguments are parsed.
#ifndef TAUT_CLIENT_CLI_COMMANDS_H_
#define TAUT_CLIENT_CLI_COMMANDS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"

namespace taut::cli {

struct RunOptions {
  std::string scene;
  uint64_t ticks = 0;
  std::optional<std::string> server;  // a private one if left out
  std::optional<int> threads;
  std::optional<std::string> simd;
  std::optional<std::string> poses;
  uint64_t every = 1;
  bool json = false;
};

struct WatchOptions {
  std::optional<uint64_t> ticks;  // to stop after
  uint64_t every = 30;
  std::optional<uint32_t> body;
};

absl::Status Run(const RunOptions& options);
absl::Status Watch(const std::string& server, const std::string& world,
                   const WatchOptions& options);

absl::Status ListWorlds(const std::string& server);
absl::Status CreateWorld(const std::string& server, const std::string& world,
                         const std::string& scene_file, bool real_time);
absl::Status DeleteWorld(const std::string& server, const std::string& world);
// `group` is a name or an id.
absl::Status SetQuality(const std::string& server, const std::string& world,
                        const std::string& group, int multiplier);

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_COMMANDS_H_
