#ifndef TAUT_CLIENT_VIEWER_MOUSE_JOINT_H_
#define TAUT_CLIENT_VIEWER_MOUSE_JOINT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "client/viewer/source.h"
#include "taut/client/client.h"

namespace taut::viewer {

// Drags one body of a live world at a time.
class MouseJoint {
 public:
  MouseJoint(client::Client client, std::string world);

  // With a linear servo, which stays in the world until Release.
  absl::Status Pull(const DragTarget& drag);
  // With a teleport, for a world that does not tick. Bodies that are not dynamic stop it.
  absl::Status Place(const DragTarget& drag, const Layout& layout);
  absl::Status Release();
  // A rewind may have taken the servo away, or brought it back.
  absl::Status ReleaseAfterRewind();

 private:
  struct ActiveDrag {
    DragTarget first;  // its target is the servo's anchor
    v1::Vec3 target;
  };

  absl::Status Grab(const DragTarget& drag);

  client::Client client_;
  std::string world_;
  // Chosen at random, since a rewind could give an assigned id to another client.
  const uint32_t servo_;
  std::optional<ActiveDrag> active_;
  bool has_grabbed_ = false;
  bool servo_may_exist_ = false;
};

}  // namespace taut::viewer

#endif  // TAUT_CLIENT_VIEWER_MOUSE_JOINT_H_
