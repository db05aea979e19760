#ifndef TAUT_CLIENT_CLI_WATCH_H_
#define TAUT_CLIENT_CLI_WATCH_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "taut/client/client.h"

namespace taut::cli {

struct WatchOptions {
  std::optional<uint64_t> ticks;  // to stop after
  uint64_t every = 30;
  std::optional<std::string> body;  // its id or name
  double rate = 0, precision = 0;
  uint32_t reconnect_seconds = 0;

  // Any of the first three makes an interest.
  std::optional<double> radius;
  std::optional<uint64_t> layers;
  std::vector<uint32_t> only;
  std::vector<double> center;  // x, y and z, or empty
};

absl::Status Watch(const client::Client& client, const std::string& world,
                   const WatchOptions& options);

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_WATCH_H_
