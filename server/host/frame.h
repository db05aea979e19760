#ifndef TAUT_SERVER_HOST_FRAME_H_
#define TAUT_SERVER_HOST_FRAME_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "server/simulation/encode.h"
#include "taut/step.h"
#include "taut/v1/world.pb.h"

namespace taut::host {

// What happened to a world up to `version`.
struct Snapshot {
  v1::Version version;
  Changes changes;
  bool full = false;  // `changes.bodies` is every body, and likewise all that has `report`
  uint64_t lost_events = 0;
  // By id; never one that is also in `changes.constraints`. Their events say the same, but merging
  // may lose those.
  std::vector<ConstraintId> removed_constraints;
  std::vector<GroupId> removed_groups;  // by id; never one that is also in `changes.groups`

  simulation::ChangeLists lists() const {
    return {changes.bodies, changes.removed_bodies, changes.constraints, removed_constraints,
            changes.groups, removed_groups,         changes.characters,  changes.events};
  }
};

// Of one report from a world.
Snapshot SnapshotOf(const v1::Version& version, Changes changes,
                    std::vector<GroupId> removed_groups = {});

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
