#ifndef TAUT_CLIENT_CLI_VIEW_H_
#define TAUT_CLIENT_CLI_VIEW_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "taut/client/client.h"

namespace taut::cli {

struct ViewOptions {
  std::string source;  // a scene file, a recording, or else a world's name
  uint16_t port = 0;
  bool open = false;
  bool paused = false;
  std::optional<uint32_t> history_ticks;  // for a scene file
};

// `client` is used only for a live world.
absl::Status View(const client::Client& client, const ViewOptions& options);

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_VIEW_H_
