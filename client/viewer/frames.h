// The packets from which the page draws. page/src/api.ts has their headers as types.
#ifndef TAUT_CLIENT_VIEWER_FRAMES_H_
#define TAUT_CLIENT_VIEWER_FRAMES_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/viewer/packet.h"
#include "client/viewer/source.h"

namespace taut::viewer {

// What the page wants in a frame, besides poses and groups.
struct FrameRequest {
  uint64_t known_layout = 0;  // the number of the layout that it has
  bool errors = false;        // each body's worst joint error
  uint32_t body = 0;          // to inspect
  v1::DrawRequest draw;
};

class FrameEncoder {
 public:
  absl::StatusOr<std::string> Frame(Source& source, const FrameRequest& request);

 private:
  void AddLayout(Json& header, Packet& packet) const;
  void AddPoses(const WorldView& view, Json& header, Packet& packet);

  Layout layout_;
  uint64_t layout_number_ = 1;
  // Positions are floats, relative to this. It is chosen once, near the first body that can move.
  std::optional<std::array<double, 3>> origin_;
};

absl::StatusOr<std::string> PackShapes(Source& source, const std::vector<std::string>& keys);

}  // namespace taut::viewer

#endif  // TAUT_CLIENT_VIEWER_FRAMES_H_
