#ifndef TAUT_SERVER_WATCH_REPLICA_H_
#define TAUT_SERVER_WATCH_REPLICA_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "server/base/clock.h"
#include "server/watch/event_log.h"
#include "server/watch/grid.h"
#include "server/watch/limits.h"
#include "server/watch/region.h"
#include "server/watch/table.h"
#include "server/watch/update.h"

namespace taut::watch {

// A reader's position in the world's changes.
struct Cursor {
  uint64_t revision = 0, epoch = 0, tick = 0;
  uint64_t event_offset = 0;  // in the EventLog
  bool operator==(const Cursor&) const = default;
};

struct BodyRecord {
  BodyBounds bounds() const;

  BodyState state;
  uint64_t layers = 0;
  Extent extent;
  bool is_character = false;
  bool is_vehicle = false;
  uint64_t character_changed = 0;  // the revision; also of its ceasing to be one, or a vehicle
  Grid::Cell cell;
};

struct ConstraintRecord {
  ConstraintState state;
  BodyId body_a = 0, body_b = 0;
  bool reports = true;  // if not, it is only for those that hold it already
};

struct GroupRecord {
  GroupState state;
  bool reports = true;
};

using BodyRow = Table<BodyRecord>::Row;
using ConstraintRow = Table<ConstraintRecord>::Row;
using GroupRow = Table<GroupRecord>::Row;

// The readers' copy of a world. It knows when each object last changed, so a reader that is slow,
// away or on a low rate needs only its Cursor, and no backlog of its own.
class Replica {
 public:
  // The first update is a full one.
  void Apply(const Update& update, Time now);
  void Apply(const ReportingSet& reporting);
  // Forgets what neither a reader at `oldest` nor one that resumes can need, and all past a limit.
  void Trim(const Cursor& oldest, Time now);

  const v1::Version& version() const { return version_; }
  double tick_rate() const { return tick_rate_; }
  const Cursor& latest() const { return cursors_.back().first; }
  // Empty unless it can tell all that happened since.
  std::optional<Cursor> FindCursor(const v1::Version& version) const;
  // Whether it knows every tombstone since then.
  bool Reaches(const Cursor& cursor) const;

  Table<BodyRecord>& bodies() { return bodies_; }
  Table<ConstraintRecord>& constraints() { return constraints_; }
  Table<GroupRecord>& groups() { return groups_; }
  const EventLog& event_log() const { return event_log_; }
  const VehicleState& VehicleOf(BodyId id) const { return vehicles_.at(id); }
  const CharacterState& CharacterOf(BodyId id) const { return characters_.at(id); }
  void ForEachConstraintOf(BodyId id, absl::FunctionRef<void(const ConstraintRow&)> visit) const;
  // Made at the first call, and kept up from then on.
  const Grid& grid();

 private:
  void Clear(uint64_t revision);
  void ChangeBodies(const Update& update);
  void ChangeConstraintsAndGroups(const Update& update);
  void Remove(const Update& update);
  EventLocation Locate(const Event& event, const Update& update) const;
  void UpdateCell(BodyRecord& body);
  void Attach(ConstraintRecord& constraint, BodyId body_a, BodyId body_b);

  v1::Version version_;
  double tick_rate_ = 0;
  std::deque<std::pair<Cursor, Time>> cursors_;  // each with its arrival

  Table<BodyRecord> bodies_;
  Table<ConstraintRecord> constraints_;
  Table<GroupRecord> groups_;
  absl::flat_hash_map<BodyId, CharacterState> characters_;
  absl::flat_hash_map<BodyId, VehicleState> vehicles_;
  std::set<std::pair<BodyId, ConstraintId>> attachments_;
  std::optional<Grid> grid_;
  EventLog event_log_;
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_REPLICA_H_
