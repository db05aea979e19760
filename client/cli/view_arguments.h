#ifndef TAUT_CLIENT_CLI_VIEW_ARGUMENTS_H_
#define TAUT_CLIENT_CLI_VIEW_ARGUMENTS_H_

#include <memory>

#include "client/cli/arguments.h"
#include "client/cli/view.h"

namespace taut::cli {

inline void AddView(CLI::App& app, Session& session) {
  const auto options = std::make_shared<ViewOptions>();
  CLI::App& view =
      AddForServer(app, session, "view", "Show a scene, a recording or a live world in a browser",
                   [options](const client::Client& client) { return View(client, *options); });
  view.add_option("source", options->source, "A scene file, a recording, or a world of --server")
      ->required();
  view.add_option("--port", options->port, "The page's, on 127.0.0.1; default: a free one")
      ->transform(Whole(0, std::numeric_limits<uint16_t>::max()));
  view.add_flag("--open", options->open, "Open the page with xdg-open");
  view.add_flag("--paused", options->paused,
                "Do not start a scene or a recording when the page opens");
  view.add_option("--history-ticks", options->history_ticks,
                  "How far a scene can go back; default: 300")
      ->transform(Whole(0, kMaxHistoryTicks));
}

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_VIEW_ARGUMENTS_H_
