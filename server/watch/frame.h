#ifndef TAUT_SERVER_WATCH_FRAME_H_
#define TAUT_SERVER_WATCH_FRAME_H_

#include <memory>
#include <utility>

#include "server/simulation/changes/report.h"
#include "taut/v1/world.pb.h"

namespace taut::watch {

// What happened to a world up to `version`.
struct Delta {
  v1::Version version;
  simulation::Report changes;
};

// A snapshot that no longer changes, shared by all its readers.
class Frame {
 public:
  explicit Frame(Delta snapshot) : snapshot_(std::move(snapshot)) {}

  const Delta& snapshot() const { return snapshot_; }

 private:
  Delta snapshot_;
};

using FramePtr = std::shared_ptr<const Frame>;

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_FRAME_H_
