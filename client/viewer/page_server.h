#ifndef TAUT_CLIENT_VIEWER_PAGE_SERVER_H_
#define TAUT_CLIENT_VIEWER_PAGE_SERVER_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "client/viewer/controls.h"

namespace taut::viewer {

struct PageOptions {
  uint16_t port = 0;  // 0 takes a free one
  // Hears the page's address, secret included, once it can be opened.
  std::function<void(const std::string& url)> announce;
  // Asked ten times a second.
  std::function<bool()> should_stop;
};

// Serves the page on 127.0.0.1, on this thread, until it should stop.
absl::Status ServePage(Controls& controls, const PageOptions& options);

}  // namespace taut::viewer

#endif  // TAUT_CLIENT_VIEWER_PAGE_SERVER_H_
