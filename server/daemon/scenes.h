// The worlds that a server starts with.
#ifndef TAUT_SERVER_DAEMON_SCENES_H_
#define TAUT_SERVER_DAEMON_SCENES_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/host/host.h"

namespace taut::tautd {

// Creates a world for each NAME=FILE, unless the host has recovered one of that name. If one fails,
// those that it has created are deleted.
absl::Status LoadScenes(const std::vector<std::string>& scenes, v1::Clock clock, host::Host& host);

}  // namespace taut::tautd

#endif  // TAUT_SERVER_DAEMON_SCENES_H_
