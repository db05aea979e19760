#ifndef TAUT_CLIENT_CLI_MOVE_ARGUMENTS_H_
#define TAUT_CLIENT_CLI_MOVE_ARGUMENTS_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/time/time.h"
#include "client/cli/arguments.h"
#include "client/cli/move.h"

namespace taut::cli {

inline void AddMove(CLI::App& app, Session& session) {
  struct Options {
    std::string to;
    uint32_t timeout_seconds = 60;
  };
  const auto options = std::make_shared<Options>();
  CLI::App& move =
      AddForWorld(app, session, "move", "Carry a world to another server, or finish doing so",
                  [&session, options](const client::Client& source) {
                    const absl::StatusOr<client::Client> target = session.Connect(options->to);
                    if (!target.ok()) return target.status();
                    const absl::Duration timeout = absl::Seconds(options->timeout_seconds);
                    return MoveWorld({session.server, source.WithTimeout(timeout)},
                                     {options->to, target->WithTimeout(timeout)}, session.world);
                  });
  move.add_option("--to", options->to, "HOST:PORT or unix:PATH")->required();
  move.add_option("--timeout", options->timeout_seconds, "Seconds for each call; default: 60")
      ->transform(Whole(1, kMaxInt));
}

inline void AddRelease(CLI::App& app, Session& session) {
  const auto options = std::make_shared<ReleaseOptions>();
  CLI::App& release = AddForWorld(app, session, "release", "Give up a move, and let its world run",
                                  [&session, options](const client::Client& client) {
                                    return ReleaseWorld(client, session.world, *options);
                                  });
  release.add_flag("--force", options->force, "Even if another server may be running it");
  release.add_flag("--delete", options->remove, "Delete the held world instead")
      ->excludes("--force");
}

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_MOVE_ARGUMENTS_H_
