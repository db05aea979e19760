#ifndef TAUT_SERVER_SIMULATION_ROLLBACK_HISTORY_H_
#define TAUT_SERVER_SIMULATION_ROLLBACK_HISTORY_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "server/simulation/changes/report.h"
#include "server/simulation/commands/world_state.h"
#include "taut/pose_history.h"

namespace taut::simulation {

// A world's recent ticks: checkpoints to roll back to, poses for queries about the past, and the
// events that a correction may have to retract. The batches are in the InputBuffer.
class History {
 public:
  // Of batches, poses and events, as counted and not as allocated, so that every machine forgets
  // the same ticks. Checkpoints are bounded by their number.
  static constexpr size_t kMaxBytes = 512 << 20;

  // What was reported from the end of one tick to the end of the next. Rewind joins several.
  struct TickRecord {
    std::vector<Event> events;
    std::vector<DroppedBatch> drops;
    size_t bytes = 0;
    size_t work = 0;  // of the tick
  };

  // It begins at `state`, whose edits must all have been reported.
  History(uint32_t length, WorldState& state);

  // Call it with every report of the state.
  void Record(const WorldState& state, const Report& report);
  void AddBytes(size_t bytes);
  // Just after a tick.
  void AddCheckpoint(WorldState& state) { checkpoints_[state.tick()] = state.Save(); }
  static bool IsCheckpointDue(uint64_t tick) { return tick % kSpacing == 0; }

  // Drops the checkpoints that are too close together for their age at `latest`.
  void ThinCheckpoints(uint64_t latest);
  // Drops what is older than its length, or over kMaxBytes. False if it is still over, and must be
  // restarted.
  bool Trim();
  void SetLength(uint32_t length) { length_ = length; }
  void ForgetBefore(uint64_t tick);
  // Drops everything after the end of `tick`, and returns the events and drops among that.
  TickRecord Rewind(uint64_t tick);

  // The work of resimulating from the checkpoint at or before `from` up to `to`.
  size_t WorkToResimulate(uint64_t from, uint64_t to) const;

  size_t bytes() const { return bytes_; }
  uint32_t length() const { return length_; }
  uint64_t oldest_tick() const { return oldest_tick_; }
  // By tick. The first is no later than oldest_tick().
  const std::map<uint64_t, SavedState>& checkpoints() const { return checkpoints_; }
  uint64_t first_tick() const { return checkpoints_.begin()->first; }
  const PoseHistory& poses() const { return poses_; }

 private:
  static constexpr uint64_t kSpacing = 4;

  uint64_t now() const { return first_tick() + records_.size() - 1; }
  bool IsConsistent() const;

  uint32_t length_;
  uint64_t oldest_tick_;
  std::map<uint64_t, SavedState> checkpoints_;
  std::deque<TickRecord> records_;  // after each tick from first_tick() to now()
  size_t bytes_ = 0;
  absl::flat_hash_set<BodyId> edited_;  // as flushes have reported since now()
  PoseHistory poses_;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ROLLBACK_HISTORY_H_
