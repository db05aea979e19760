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

// What a world's recent ticks left behind: checkpoints to go back to, poses to ask about, and what
// was reported, so that it can be taken back. The batches are in the InputBuffer.
class History {
 public:
  // Of batches, poses and events, as counted and not as allocated, so that every machine forgets
  // the same ticks. Checkpoints are bounded by their number.
  static constexpr size_t kMaxBytes = 512 << 20;

  // From the end of one tick to the end of the next, or of several.
  struct TickRecord {
    std::vector<Event> events;
    std::vector<DroppedBatch> drops;
    size_t bytes = 0;
    size_t work = 0;  // of the tick, as WorkDone counts it
  };

  // It begins with the stage as it is, whose edits have all been reported.
  History(uint32_t length, WorldState& state);

  // Call it with every report of the stage.
  void Record(const WorldState& state, const Report& report);
  void AddBytes(size_t bytes);
  // Just after a tick.
  void AddCheckpoint(WorldState& state) { checkpoints_[state.tick()] = state.Save(); }
  static bool IsCheckpointDue(uint64_t tick) { return tick % kSpacing == 0; }

  // Drops the checkpoints that are too close together for their age at `latest`.
  void ThinCheckpoints(uint64_t latest);
  // Forgets what is too old or too much. False if it is still too much, and should begin afresh.
  bool Trim();
  void SetLength(uint32_t length) { length_ = length; }
  void ForgetBefore(uint64_t tick);
  // Forgets all since `tick` ended, and returns what was reported of that.
  TickRecord Rewind(uint64_t tick);

  // Of the ticks that run again on the way from a checkpoint, through `from`, to `to`.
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
