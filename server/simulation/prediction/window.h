#ifndef TAUT_SERVER_SIMULATION_PREDICTION_WINDOW_H_
#define TAUT_SERVER_SIMULATION_PREDICTION_WINDOW_H_

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/simulation/prediction/input_edits.h"
#include "server/simulation/rollback/timeline.h"
#include "taut/embed/neighborhood.h"

namespace taut::prediction {

// One command of a Window, and what a predictor needs for it.
struct WindowCommand {
  enum class Kind : uint8_t {
    kBodies,      // it acts on all of `bodies` together
    kPoses,       // on each of them by itself
    kBlast,       // likewise, and those are all that it may find
    kGroup,       // on the members of `groups`
    kShape,       // on the bodies that have `shapes`
    kEverything,  // or on what cannot be told
  };

  Kind kind = Kind::kBodies;
  Input input;
  const simulation::BufferedBatch* batch = nullptr;
  // A predictor would not get the world's result, so its bodies are sent afterwards.
  bool opaque = false;
  std::vector<BodyId> bodies;
  std::vector<ShapeId> shapes;
  std::vector<GroupId> groups;  // that it needs, or for a spawn, creates
  uint32_t prefab = 0;
};

// All that has happened in a world since an earlier state, and the stamped batches that will soon.
// The players whose confirmed tick that state is share one.
class Window {
 public:
  // Neither may change while it lasts.
  Window(const simulation::WorldState& start, simulation::Timeline& timeline);

  const simulation::WorldState& start() const { return start_; }
  // In the order that they run.
  const std::vector<WindowCommand>& commands() const { return commands_; }

  // Adds, in no order, all that may act on these bodies in the window, and what may act on that.
  // Nothing acts on a body that is not dynamic. It stops at `limit` bodies, with one more.
  std::vector<BodyId> WithCauses(std::vector<BodyId> bodies, size_t limit);
  // Likewise all those of `among`, which ascends, that they may act on. The result ascends.
  std::vector<BodyId> WithEffects(std::vector<BodyId> bodies, const std::vector<BodyId>& among);

 private:
  struct Links {
    bool dynamic = false;
    std::vector<BodyId> near;
    bool has_near = false;
    std::vector<uint32_t> commands;  // those that name it with others
  };

  void AddBatch(const simulation::BufferedBatch& batch, uint64_t place, bool may_be_dropped);
  void Describe(const simulation::Footprint& footprint, size_t index, WindowCommand& command);
  void AddNames(const simulation::Footprint& footprint, size_t index, WindowCommand& command);
  void AddEnds(ConstraintId id, WindowCommand& command) const;
  void DescribeBody(const v1::Body& body, WindowCommand& command);
  void DescribeSpawn(const v1::Spawn& spawn, WindowCommand& command);
  void AddDeletions(const WindowCommand& deletion);
  void AddAssignedBodies(WindowCommand& command);
  void Add(WindowCommand command);
  Links& LinksOf(BodyId id);
  void AddLinked(BodyId id, std::vector<BodyId>& bodies, std::vector<bool>& followed);

  const simulation::WorldState& start_;
  const simulation::WorldState& present_;
  Neighborhood neighborhood_;
  std::vector<WindowCommand> commands_;
  absl::flat_hash_map<BodyId, Links> links_;

  // As of the command that is being described.
  std::map<ConstraintId, std::pair<BodyId, BodyId>> new_constraints_;
  std::map<uint32_t, std::vector<BodyId>> new_instances_;
  std::set<ShapeId> changed_shapes_;
  std::set<uint32_t> changed_prefabs_;
  BodyId next_assigned_;
};

}  // namespace taut::prediction

#endif  // TAUT_SERVER_SIMULATION_PREDICTION_WINDOW_H_
