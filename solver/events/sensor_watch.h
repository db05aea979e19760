// Raises the entries to sensors, and the exits, by the poses that a tick ends with.
#ifndef TAUT_SOLVER_EVENTS_SENSOR_WATCH_H_
#define TAUT_SOLVER_EVENTS_SENSOR_WATCH_H_

#include <cstdint>
#include <vector>

#include "solver/collision/tree_query.h"
#include "solver/events/changed_bodies.h"
#include "solver/parallel/parallel.h"

namespace taut {

class SensorWatch {
 public:
  explicit SensorWatch(TreeQuery query) : query_(query) {}

  void Raise(State& state, const ChangedBodies& changed);

 private:
  struct Worker {
    std::vector<Stay> entered, crossed;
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

#endif  // TAUT_SOLVER_EVENTS_SENSOR_WATCH_H_
