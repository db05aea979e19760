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
      ->transform(Whole(1, kMaxTicks));
  watch.add_option("--ticks", options->ticks, "Stop after this many ticks")
      ->transform(Whole(0, kMaxTicks));
  watch
      .add_option("--body", options->body,
                  "Also print the position of the body with this id or name")
      ->transform(IdOrName());
  watch.add_option("--rate", options->rate, "Snapshots a second; default: one for each tick");
  watch.add_option("--precision", options->precision, "Round moving bodies to this many metres");
  CLI::Option* radius = watch.add_option(
      "--radius", options->radius, "Only bodies this near to --center, or else to --body or 0,0,0");
  watch.add_option("--center", options->center, "X,Y,Z")
      ->delimiter(',')
      ->expected(3)
      ->needs(radius);
  watch.add_option("--layers", options->layers, "Only bodies on one of these layers, as a mask")
      ->transform(Whole(0, kAny));
  watch.add_option("--only", options->only, "ID,ID,...: these bodies, besides any chosen above")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(Whole(1, kMaxId));
  watch.add_option("--reconnect", options->reconnect_seconds, "Seconds to try for; default: 0")
      ->transform(Whole(0, kMaxInt));
}

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_WATCH_ARGUMENTS_H_
