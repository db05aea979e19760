#ifndef TAUT_SERVER_HOST_FRAME_H_
#define TAUT_SERVER_HOST_FRAME_H_

#include <memory>
#include <utility>

#include "server/simulation/changes/report.h"
#include "taut/v1/world.pb.h"

namespace taut::host {

// What happened to a world up to `version`.
struct Snapshot {
  v1::Version version;
  simulation::Report changes;
};

// A snapshot that no longer changes, shared by all its readers.
class Frame {
 public:
  explicit Frame(Snapshot snapshot) : snapshot_(std::move(snapshot)) {}

  const Snapshot& snapshot() const { return snapshot_; }

 private:
  Snapshot snapshot_;
};

using FramePtr = std::shared_ptr<const Frame>;

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_FRAME_H_
