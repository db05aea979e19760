#ifndef TAUT_SERVER_SIMULATION_ROLLBACK_HISTORY_H_
#define TAUT_SERVER_SIMULATION_ROLLBACK_HISTORY_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "server/simulation/changes/report.h"
#include "server/simulation/commands/world_state.h"
#include "server/simulation/rollback/buffered_batch.h"
#include "taut/embed/reach.h"
#include "taut/pose_history.h"

namespace taut::simulation {

// A world's recent ticks: checkpoints to roll back to, poses for queries about the past, and the
// events that a correction may have to retract. The batches are in the InputBuffer.
class History {
 public:
  // Most late input is within this.
  static constexpr uint64_t kRecentTicks = 16;

  // Of batches, poses and events, as counted and not as allocated, so that every machine forgets
  // the same ticks. Checkpoints are bounded by their number.
  static constexpr size_t kMaxBytes = 512 << 20;

  // A short command may spawn or delete many objects, and the history holds a record of each.
  static constexpr size_t kBytesPerPrefabObject = 256;

  // What was reported from the end of one tick to the end of the next. Rewind joins several.
  struct TickRecord {
    // Call it with each report.
    void Add(const WorldState& state, const Report& report, bool ticked);
    // Only its events and drops.
    void Prepend(TickRecord earlier);

    std::vector<Event> events;
    std::vector<DroppedBatch> drops;
    TickActivity activity;
    size_t input_bytes = 0;
    size_t work = 0;  // of the tick
  };

  // What a partial correction found, from the tick of its earliest late batch on.
  struct Amendment {
    uint64_t from = 0;
    std::vector<TickRecord> records;  // of the reached objects, but with all of the drops and bytes
    PoseLog poses;
    std::map<uint64_t, PatchPtr> patches;  // for the checkpoints after `from`
  };

  // It begins at `state`, whose edits must all have been reported.
  History(uint32_t length, WorldState& state);

  // Call it with every report of the state.
  void Record(const WorldState& state, const Report& report);
  void AddBytes(size_t bytes);
  void ResizeInput(uint64_t tick, size_t old_bytes, size_t bytes);
  // Just after a tick.
  void AddCheckpoint(WorldState& state) { checkpoints_[state.tick()] = {state.Save()}; }
  static bool IsCheckpointDue(uint64_t tick) { return tick % kSpacing == 0; }

  // A whole correction runs every tick since the checkpoint, so while they come often it pays to
  // have more. These only spare work: no save, packet or limit depends on them.
  void AddExtraCheckpoint(WorldState& state) { extra_checkpoints_[state.tick()] = {state.Save()}; }
  static bool IsExtraCheckpointDue(uint64_t tick, uint64_t now) {
    return tick % kExtraSpacing == 0 && now - tick < kRecentTicks;
  }

  // Drops what is older than its length, or over kMaxBytes. False if it is still over, and must be
  // restarted.
  bool Trim();
  void SetLength(uint32_t length) { length_ = length; }
  void ForgetBefore(uint64_t tick);
  // Drops everything after the end of `tick`, and returns the events and drops among that.
  TickRecord Rewind(uint64_t tick);

  // Takes the amendment in the place of what it holds of the reached objects. Returns the events
  // and drops that this removes.
  TickRecord Amend(Amendment amendment, const ReachedSet& reached);

  // The checkpoint at or before `tick`.
  uint64_t CheckpointBefore(uint64_t tick) const {
    return std::prev(checkpoints_.upper_bound(tick))->first;
  }
  // Likewise, but it may be an extra one.
  uint64_t NearestCheckpoint(uint64_t tick) const;
  // Puts `state` at the checkpoint of that tick, and returns the checkpoint.
  const SavedState& Restore(uint64_t tick, WorldState& state);
  // Likewise, but with every body stopped. Null if they cannot be.
  std::shared_ptr<const StoppedBodies> RestoreStopped(uint64_t tick, WorldState& state);
  // The checkpoint of that tick, if no patch waits for it.
  const SavedState* FindCheckpoint(uint64_t tick) const;
  std::vector<uint64_t> checkpoint_ticks() const;

  // From the end of `tick` to the end of the next, or to now.
  const TickRecord& RecordAt(uint64_t tick) const { return records_[tick - first_tick()]; }
  // Those of the records from `tick` on.
  std::vector<const TickActivity*> ActivitiesSince(uint64_t tick) const;
  // It may have been another batch of that tick, with the same source and sequence.
  bool MayHaveDropped(const BufferedBatch& batch) const;
  // Oldest first.
  std::vector<Event*> EventsSince(uint64_t tick);
  // The events that have become too old to correct since the last call.
  std::vector<Event> TakeConfirmed() { return std::exchange(confirmed_, {}); }

  // The work of resimulating from the checkpoint at or before `from` up to `to`.
  size_t WorkToResimulate(uint64_t from, uint64_t to) const;

  size_t bytes() const { return bytes_; }
  uint32_t length() const { return length_; }
  uint64_t oldest_tick() const { return oldest_tick_; }
  size_t checkpoint_count() const { return checkpoints_.size() + extra_checkpoints_.size(); }
  // That of the first checkpoint, which is no later than oldest_tick().
  uint64_t first_tick() const { return checkpoints_.begin()->first; }
  const PoseHistory& poses() const { return poses_; }

 private:
  static constexpr uint64_t kSpacing = 4, kExtraSpacing = 2;

  // Most patches are made needless by the next correction's, so they wait until the checkpoint is
  // restored.
  struct Checkpoint {
    SavedState state;
    std::vector<PatchPtr> patches;  // oldest first
  };

  // Several corrections in a row begin at one checkpoint, so its bodies are stopped only once.
  struct StoppedCheckpoint {
    std::weak_ptr<const SavedWorld> source;
    SavedState state;
    std::shared_ptr<const StoppedBodies> bodies;
  };

  static auto& CheckpointAt(auto& history, uint64_t tick) {
    const auto extra = history.extra_checkpoints_.find(tick);
    return extra != history.extra_checkpoints_.end() ? extra->second
                                                     : history.checkpoints_.at(tick);
  }
  void ThinCheckpoints();
  size_t BytesAt(size_t index) const;
  uint64_t now() const { return first_tick() + records_.size() - 1; }
  bool IsConsistent() const;

  uint32_t length_;
  uint64_t oldest_tick_;
  std::map<uint64_t, Checkpoint> checkpoints_, extra_checkpoints_;
  StoppedCheckpoint stopped_;
  std::deque<TickRecord> records_;  // after each tick from first_tick() to now()
  size_t bytes_ = 0;
  std::vector<Event> confirmed_;
  PoseHistory poses_;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ROLLBACK_HISTORY_H_
