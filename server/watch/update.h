// What a world's task hands to its readers' side, which never touches the world.
#ifndef TAUT_SERVER_WATCH_UPDATE_H_
#define TAUT_SERVER_WATCH_UPDATE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/simulation/changes/report.h"
#include "server/simulation/state_machine/simulation.h"
#include "taut/v1/world.pb.h"

namespace taut::watch {

// A shape's box, in its own frame.
struct Extent {
  Vec3 center, half_extents;
  bool operator==(const Extent&) const = default;
};

struct BodyTraits {
  BodyId id = 0;
  uint64_t layers = 0;
  Extent extent;
};

struct ConstraintBodies {
  ConstraintId id = 0;
  BodyId body_a = 0, body_b = 0;
};

// What happened to a world up to `version`.
struct Update {
  // Its states, ids and events.
  size_t size() const;

  v1::Version version;
  double tick_rate = 0;
  std::shared_ptr<const simulation::Report> report;
  bool full = false;  // the report has every body, and likewise all that has `report`
  // Of the report's bodies and constraints, if an edit may have changed them. Both ascend by id.
  std::vector<BodyTraits> traits;
  std::vector<ConstraintBodies> ends;  // also of the constraints that broke
};

// The constraints and groups that have `report` at one revision. A report does not say when that
// flag is cleared.
struct ReportingSet {
  uint64_t revision = 0;
  std::vector<ConstraintState> constraints;
  std::vector<GroupState> groups;
};

ReportingSet ReportingSetOf(const simulation::Simulation& simulation);

// Makes the updates of one world, on its task. Only Full costs more than what changed.
class UpdateBuilder {
 public:
  Update Full(const simulation::Simulation& simulation);
  // `report` covers all since the previous call of any of these.
  Update Next(const simulation::Simulation& simulation,
              std::shared_ptr<const simulation::Report> report);
  // The same, but it also covers `latest`, which it replaces.
  Update Extend(const simulation::Simulation& simulation, const Update& latest,
                const simulation::Report& report);

 private:
  enum class Redefined : uint8_t { kNone, kReported, kAll };

  Update Describe(const simulation::Simulation& simulation,
                  std::shared_ptr<const simulation::Report> report, Redefined redefined);
  Redefined FindRedefined(const simulation::Simulation& simulation,
                          const simulation::Report& report);
  std::vector<BodyTraits> TraitsOf(const World& world, const std::vector<BodyState>& bodies);

  uint64_t edits_ = 0;
  absl::flat_hash_map<ShapeId, Extent> extents_;  // as last told
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_UPDATE_H_
