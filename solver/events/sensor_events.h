// Raises the entries to sensors, and the exits, by the poses that a tick ends with.
#ifndef TAUT_SOLVER_EVENTS_SENSOR_EVENTS_H_
#define TAUT_SOLVER_EVENTS_SENSOR_EVENTS_H_

#include <cstdint>
#include <vector>

#include "solver/core/parallel.h"
#include "solver/core/tree_query.h"
#include "solver/events/changed_bodies.h"

namespace taut {

class SensorEvents {
 public:
  explicit SensorEvents(TreeQuery query) : query_(query) {}

  void Raise(State& state, const ChangedBodies& changed);

 private:
  struct Worker {
    std::vector<SensorOverlap> entered, crossed;
    std::vector<uint32_t> ended;  // slots of stays
    std::vector<uint32_t> hits;
    Collision collision;
  };

  void Search(const State& state, const ChangedBodies& changed, uint32_t slot,
              Worker& worker) const;

  TreeQuery query_;
  PerWorker<Worker> workers_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_EVENTS_SENSOR_EVENTS_H_
