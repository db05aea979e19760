#ifndef TAUT_SERVER_SIMULATION_COMMANDS_UNDO_LOG_H_
#define TAUT_SERVER_SIMULATION_COMMANDS_UNDO_LOG_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "server/simulation/commands/commands.h"
#include "server/simulation/prefabs/prefabs.h"
#include "taut/embed/fragment.h"
#include "taut/v1/batch.pb.h"

namespace taut::simulation {

// A WorldState saved in memory: all that the hash covers. A copy costs a few pointers, and any
// thread may read one.
struct SavedState {
  std::shared_ptr<const SavedWorld> world;
  Prefabs prefabs;
};

// What a partial correction makes of a state: some objects as they then are, and all the prefabs.
struct Patch : Replacement {
  Differences Apply(World& world, Prefabs& world_prefabs) const;

  Prefabs prefabs;
};
using PatchPtr = std::shared_ptr<const Patch>;

// Whether its cost follows the size of the world, however short it is.
bool MayTouchEveryBody(const v1::Command& command);

// A checkpoint, and what the world has done since. A tick cannot be undone, and saving before each
// would add a third to its cost, so a world whose tick is stopped is made again from this.
class UndoLog {
 public:
  UndoLog(SavedState checkpoint, size_t state_bytes)
      : checkpoint_(std::move(checkpoint)), state_bytes_(state_bytes) {}

  // Of a batch that succeeded. False, with nothing added, if a new checkpoint would serve better.
  bool AddBatch(const v1::Batch& batch, const Uploads& uploads, size_t prefab_work);
  bool AddPatch(PatchPtr patch);  // likewise
  void AddSkip(const NextIds& ids) { entries_.emplace_back(ids); }
  void AddTick(size_t work);
  void AddFlush();

  // Makes the state after the first `count` entries, and drops the rest. `world` must be new.
  void Replay(size_t count, World& world, Prefabs& prefabs);

  size_t size() const { return entries_.size(); }
  // Of a replay.
  size_t work() const { return work_; }
  // By then, a new checkpoint costs under a hundredth of what it replaces.
  bool IsFull() const;

 private:
  struct EncodedBatch {
    std::string bytes;
    Uploads uploads;
  };
  enum class Event : uint8_t { kTick, kFlush };

  SavedState checkpoint_;
  size_t state_bytes_;
  std::vector<std::variant<Event, EncodedBatch, NextIds, PatchPtr>> entries_;
  size_t work_ = 0, bytes_ = 0;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_COMMANDS_UNDO_LOG_H_
