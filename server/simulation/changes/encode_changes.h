// From a report to the API's message.
#ifndef TAUT_SERVER_SIMULATION_CHANGES_ENCODE_CHANGES_H_
#define TAUT_SERVER_SIMULATION_CHANGES_ENCODE_CHANGES_H_

#include <span>

#include "server/simulation/changes/report.h"
#include "taut/v1/changes.pb.h"

namespace taut::simulation {

// Views of the lists that make a v1::Changes.
struct ChangeLists {
  std::span<const BodyState> bodies;
  std::span<const BodyId> removed_bodies;
  std::span<const ConstraintState> constraints;
  std::span<const ConstraintId> removed_constraints;
  std::span<const GroupState> groups;
  std::span<const GroupId> removed_groups;
  std::span<const CharacterState> characters;
  std::span<const VehicleState> vehicles;
  std::span<const Event> events;
  std::span<const DroppedBatch> dropped_batches;
  // If there is a `correction`, these three stand for its lists.
  std::span<const BodyId> corrected_bodies;
  std::span<const Event> retracted_events;
  std::span<const DroppedBatch> retracted_drops;
  const Correction* correction = nullptr;
};

ChangeLists ListsOf(const Report& report);

v1::Changes Encode(const ChangeLists& lists);
// For a reader that asks for them.
void AddConfirmedEvents(const Report& report, v1::Changes& changes);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CHANGES_ENCODE_CHANGES_H_
