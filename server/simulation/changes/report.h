#ifndef TAUT_SERVER_SIMULATION_CHANGES_REPORT_H_
#define TAUT_SERVER_SIMULATION_CHANGES_REPORT_H_

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "taut/step.h"
#include "taut/world.h"

namespace taut::simulation {

// As in v1::DroppedBatch.
struct DroppedBatch {
  uint64_t tick = 0;
  std::string source;
  uint64_t sequence = 0;
  std::string request_id;
  absl::Status error;
  bool operator==(const DroppedBatch&) const = default;
};

// As in v1::Correction.
struct Correction {
  uint64_t tick = 0;
  bool rewound = false;
  std::vector<BodyId> bodies;
  std::vector<Event> retracted_events;
  std::vector<DroppedBatch> retracted_drops;
};

// What happened to a simulation since its previous report.
struct Report : Changes {
  // By id; never one that is also in `constraints`. The removal events say the same, but a merge
  // may lose those.
  std::vector<ConstraintId> removed_constraints;
  std::vector<GroupId> removed_groups;  // by id; never one that is also in `groups`
  std::vector<DroppedBatch> dropped_batches;
  std::optional<Correction> correction;
  std::vector<Event> confirmed_events;
  uint64_t lost_events = 0, lost_confirmed_events = 0;  // only a merge loses any
};

// Every body, character and vehicle, and every constraint and group with `report`.
Changes FullState(const World& world);

// Sets `removed_constraints` from the events.
void ListRemovedConstraints(Report& report);

// Makes `older` cover `newer` too. What `newer` retracts of `older` leaves both. Events, drops and
// retractions past `max_events` are counted as lost. Confirmed events have as much room again.
void Merge(Report& older, const Report& newer,
           size_t max_events = std::numeric_limits<size_t>::max());

// Removes what the two lists have in common, and keeps the order of the rest.
void RemoveCommon(std::vector<Event>& a, std::vector<Event>& b);
void RemoveCommon(std::vector<DroppedBatch>& a, std::vector<DroppedBatch>& b);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CHANGES_REPORT_H_
