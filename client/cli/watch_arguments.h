#ifndef TAUT_CLIENT_CLI_WATCH_ARGUMENTS_H_
#define TAUT_CLIENT_CLI_WATCH_ARGUMENTS_H_

#include <memory>

#include "client/cli/arguments.h"
#include "client/cli/watch.h"

namespace taut::cli {

inline void AddWatch(CLI::App& app, Session& session) {
  const auto options = std::make_shared<WatchOptions>();
  CLI::App& watch = AddForWorld(app, session, "watch", "Print a world's progress and its events",
                                [&session, options](const client::Client& client) {
                                  return Watch(client, session.world, *options);
                                });
  watch.add_option("--every", options->every, "Ticks between lines; default: 30")
      ->transform(Whole(1, kMostTicks));
  watch.add_option("--ticks", options->ticks, "Stop after this many ticks")
      ->transform(Whole(0, kMostTicks));
  watch.add_option("--body", options->body, "Also print the position of the body with this id")
      ->transform(Whole(1, kMostId));
}

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_WATCH_ARGUMENTS_H_
