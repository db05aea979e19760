// A snapshot, before and after its encoding.
#ifndef TAUT_SERVER_WATCH_SNAPSHOT_H_
#define TAUT_SERVER_WATCH_SNAPSHOT_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "server/simulation/changes/report.h"
#include "taut/v1/watch.pb.h"

namespace taut::watch {

// As in v1::WatchWorldResponse. Every list of states or ids ascends.
struct Snapshot {
  v1::Version version;
  double tick_rate = 0;
  simulation::Report changes;
  bool full = false;
  std::vector<BodyState> moving_bodies;  // to be rounded to `precision`
  double precision = 0;
  std::vector<BodyId> entered_bodies, left_bodies;
  std::vector<ConstraintId> left_constraints;
  bool history_gone = false;
  uint64_t request_number = 0;
};

// Shared by all the readers that get it.
struct EncodedSnapshot {
  uint64_t tick = 0;
  size_t entered_bodies = 0;
  std::vector<std::shared_ptr<const std::string>> messages;  // serialized WatchWorldResponses
};

using EncodedSnapshotPtr = std::shared_ptr<const EncodedSnapshot>;

EncodedSnapshotPtr EncodeSnapshot(const Snapshot& snapshot);

// `bodies` ascend by id, and are not empty.
v1::MovingBodies Quantize(std::span<const BodyState> bodies, double precision);

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_SNAPSHOT_H_
