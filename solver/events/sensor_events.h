// Raises the entries to sensors, and the exits, by the poses that a tick ends with and the paths to
// them.
#ifndef TAUT_SOLVER_EVENTS_SENSOR_EVENTS_H_
#define TAUT_SOLVER_EVENTS_SENSOR_EVENTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/core/parallel.h"
#include "solver/core/tree_query.h"
#include "solver/events/changed_bodies.h"

namespace taut {

class SensorEvents {
 public:
  explicit SensorEvents(TreeQuery query) : query_(query) {}

  // Before the solve: notes how the awake bodies are turned.
  void BeginPaths(const State& state);
  // Returns the entries that it has raised, in no particular order.
  std::span<SensorOverlap> Raise(State& state, const ChangedBodies& changed);

 private:
  struct Worker {
    std::vector<SensorOverlap> entered, crossed;
    std::vector<uint32_t> ended;  // slots of stays
    std::vector<uint32_t> hits;
    Collision collision;
  };

  struct Start {
    Quat rotation;
    Vec3 angular_velocity;
    uint64_t stamp = 0;  // `paths_begun_` when it was noted
  };

  // Over the tick, as a rotation vector.
  Vec3 TurnOf(const State& state, uint32_t slot) const;
  void Search(const State& state, const ChangedBodies& changed, uint32_t slot,
              Worker& worker) const;

  TreeQuery query_;
  std::vector<Start> starts_;  // by slot
  std::vector<SensorOverlap> entries_;
  uint64_t paths_begun_ = 0;
  PerWorker<Worker> workers_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_EVENTS_SENSOR_EVENTS_H_
