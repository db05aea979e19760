// Carries a world between two servers, so that it never runs on both and is never lost.
#ifndef TAUT_CLIENT_CLI_MOVE_H_
#define TAUT_CLIENT_CLI_MOVE_H_

#include <string>

#include "absl/status/status.h"
#include "taut/client/client.h"

namespace taut::cli {

struct MoveEnd {
  std::string address;
  client::Client client;
};

// Also finishes a move that was cut short.
absl::Status MoveWorld(const MoveEnd& source, const MoveEnd& target, const std::string& world);

struct ReleaseOptions {
  bool force = false;   // even if another server may be running it
  bool remove = false;  // deletes it instead
};

absl::Status ReleaseWorld(const client::Client& client, const std::string& world,
                          const ReleaseOptions& options);

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_MOVE_H_
