// What the viewer shows and steers: a live world or a recording.
#ifndef TAUT_CLIENT_VIEWER_SOURCE_H_
#define TAUT_CLIENT_VIEWER_SOURCE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/viewer/world_view.h"
#include "taut/client/client.h"

namespace taut::viewer {

struct Timeline {
  // In ticks for a live world. A recording counts its frames, since a rewind repeats ticks.
  uint64_t first = 0, last = 0, at = 0;
  bool playing = false;
  bool live = false;          // a world, and not a recording
  bool starts_clock = false;  // Play would set going a world that is not the viewer's own
  bool editable = false;      // the present of a live world
  bool rewindable = false;    // its past
  bool restartable = false;   // the world of a scene file
  std::string notice;         // such as why it has halted
};

// A body that the user is dragging.
struct DragTarget {
  uint32_t body = 0;
  v1::Vec3 point;   // in the body's frame
  v1::Vec3 target;  // in the world
};

class Source {
 public:
  virtual ~Source() = default;

  // Catches up with the clock.
  virtual absl::StatusOr<WorldView> CurrentView() = 0;
  virtual Timeline timeline() const = 0;
  // By a key in the latest view's layout.
  virtual absl::StatusOr<v1::Shape> GetShape(const std::string& key) = 0;

  virtual absl::Status Play(bool playing) = 0;
  // Pauses, and goes on by one tick.
  virtual absl::Status Step() = 0;
  // Pauses, and undoes a Step.
  virtual absl::Status Back() = 0;
  // Pauses, and shows that place on the timeline, or the nearest. It changes no world's state.
  virtual absl::Status Seek(uint64_t place) = 0;

  // Takes the world back to the tick that is shown.
  virtual absl::Status Rewind() { return Unchangeable(); }
  virtual absl::Status Restart() { return Unchangeable(); }
  virtual absl::Status UpdateGroup(const v1::UpdateGroup& /*update*/) { return Unchangeable(); }
  virtual absl::Status Drag(const DragTarget& /*drag*/) { return Unchangeable(); }
  virtual absl::Status Release() { return absl::OkStatus(); }
  // No page has asked for a frame for some seconds.
  virtual void Rest() {}

 private:
  static absl::Status Unchangeable() {
    return absl::FailedPreconditionError("a recording cannot be changed");
  }
};

using SceneLoader = std::function<absl::StatusOr<v1::Scene>()>;

// `load_scene` is set if the world is the viewer's own, which it may then create again.
absl::StatusOr<std::unique_ptr<Source>> OpenLiveWorld(const client::Client& client,
                                                      const std::string& world,
                                                      SceneLoader load_scene);
absl::StatusOr<std::unique_ptr<Source>> OpenRecording(const std::string& path);

}  // namespace taut::viewer

#endif  // TAUT_CLIENT_VIEWER_SOURCE_H_
