#ifndef TAUT_CLIENT_VIEWER_CONTROLS_H_
#define TAUT_CLIENT_VIEWER_CONTROLS_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "client/viewer/frames.h"
#include "client/viewer/source.h"

namespace taut::viewer {

// The page's calls, by name. Each takes a JSON object and gives a packet.
class Controls {
 public:
  // With `autoplay`, the source starts when a page first opens.
  Controls(Source& source, std::string title, bool autoplay)
      : source_(source), title_(std::move(title)), autoplay_(autoplay) {}

  absl::StatusOr<std::string> Call(absl::string_view name, const std::string& body);
  // Lets go of a body, and of the world's stream, once the page has fallen silent.
  void NoticeSilence();

 private:
  absl::StatusOr<std::string> Dispatch(absl::string_view name, const Json& given);
  absl::Status RunCommand(absl::string_view name, const Json& given);

  Source& source_;
  const std::string title_;
  bool autoplay_;
  FrameEncoder frame_encoder_;
  absl::Time last_drag_, last_frame_;
};

}  // namespace taut::viewer

#endif  // TAUT_CLIENT_VIEWER_CONTROLS_H_
