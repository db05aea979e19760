#ifndef TAUT_SERVER_HOST_FRAME_H_
#define TAUT_SERVER_HOST_FRAME_H_

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "server/simulation/report.h"
#include "taut/v1/world.pb.h"

namespace taut::host {

// What happened to a world up to `version`.
struct Snapshot {
  v1::Version version;
  simulation::Report changes;
  bool full = false;  // `changes.bodies` is every body, and likewise all that has `report`
};

// Makes `older` cover `newer` too, which is not a full state. Events past kMaxWaitingEvents are
// counted as lost.
void Merge(Snapshot& older, const Snapshot& newer);

// A snapshot that no longer changes, shared by all its readers.
class Frame {
 public:
  explicit Frame(Snapshot snapshot) : snapshot_(std::move(snapshot)) {}

  const Snapshot& snapshot() const { return snapshot_; }
  // One or more serialised WatchWorldResponses. The first reader to ask encodes them for all.
  const std::vector<std::string>& messages() const;

 private:
  Snapshot snapshot_;
  mutable std::once_flag encoded_;
  mutable std::vector<std::string> messages_;
};

using FramePtr = std::shared_ptr<const Frame>;

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_FRAME_H_
