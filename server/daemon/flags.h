#ifndef TAUT_SERVER_DAEMON_FLAGS_H_
#define TAUT_SERVER_DAEMON_FLAGS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "server/access/credential_files.h"
#include "server/base/log.h"
#include "server/worlds/limits.h"

namespace taut::tautd {

// Empty text stands for a flag that was not given.
struct Flags {
  std::vector<std::string> listen = {"127.0.0.1:8288"};
  bool insecure = false;
  bool is_private = false;
  access::CredentialPaths credentials;

  int threads = 1;
  std::string simd;
  std::string data_dir;
  bool salvage = false;
  std::vector<std::string> scenes;  // NAME=FILE
  bool real_time_scenes = false;

  std::string metrics_listen;
  bool metrics_insecure = false;
  logging::LogFormat log_format = logging::LogFormat::kText;
  logging::Level log_level = logging::Level::kInfo;
  int drain_seconds = 0;

  size_t max_calls = 32'768;
  worlds::Limits limits;
};

// Takes each flag from the arguments, or else from its variable in the environment. Returns an exit
// status if it has printed help or a mistake, and the program should end.
std::optional<int> ParseFlags(int argc, char** argv, Flags& flags);

}  // namespace taut::tautd

#endif  // TAUT_SERVER_DAEMON_FLAGS_H_
